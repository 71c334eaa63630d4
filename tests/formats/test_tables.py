import csv
import io

from hypothesis import example, given
from hypothesis import strategies as st

from schemasim.formats.tables import csv_text, unprotect


def test_formulas_are_protected_and_numbers_are_not():
    assert csv_text(["=a", "b"], [["-1", -1], ["@x", "it's"], [None, "a,b"]]) == (
        "'=a,b\n'-1,-1\n'@x,it's\n,\"a,b\"\n"
    )


@given(st.lists(st.text("'=+-@\t\r\n\",aé", max_size=4), min_size=2, max_size=3))
@example(["a\rb", "'=1"])
def test_any_text_comes_back_unchanged(row):
    [cells] = csv.reader(io.StringIO(csv_text(row, []), newline=""))
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in cells)
    assert list(map(unprotect, cells)) == row
