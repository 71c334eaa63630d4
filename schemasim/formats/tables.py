"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def protect(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unprotect(cell: str) -> str:
    """Undo `protect`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Give a table as CSV, with every text cell protected."""
    return "".join(map(_line, chain([header], rows)))


def _line(row: Iterable[object]) -> str:
    # The writer quotes only the line ends that it uses itself, so it must use both CR and LF.
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\r\n").writerow(map(protect, row))
    return stream.getvalue()[:-2] + "\n"
