"""Text files as people save them, and files that are never left half-written."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from schemasim.errors import InputError


def decode(raw: bytes, file: str | Path) -> str:
    """Give the text with LF line ends. Reads UTF-8, UTF-16 with a BOM, and Windows-1252."""
    utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        fault = InputError("this is not valid text; save the file as UTF-8", file, line)
        # Accents that do read as UTF-8 mean a damaged file, which Windows-1252 would garble silently.
        if utf16 or not raw.decode("utf-8", "ignore").isascii():
            raise fault from None
        try:
            text = raw.decode("cp1252")
        except UnicodeDecodeError:
            raise fault from None
    if "\0" in text:
        raise InputError("this is not a text file", file, text.count("\n", 0, text.index("\0")) + 1)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | Path, limit: int) -> str:
    """Read a text file of at most `limit` bytes."""
    try:
        with open(path, "rb") as stream:
            raw = stream.read(limit + 1)
    except OSError as error:
        raise InputError(error.strerror or str(error), path) from None
    if len(raw) > limit:
        raise InputError(f"the file is over the limit of {limit / 2**20:g} MiB", path)
    return decode(raw, path)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a temporary path beside `path`, and move it into place if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A pipe or /dev/stdout is written to, not replaced.
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".part-{os.getpid()}-{target.name}")
    try:
        yield temporary
        os.replace(temporary, target)
    except OSError as error:
        if str(error.filename) == str(temporary):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: str | Path, text: str) -> None:
    """Write UTF-8 text so that a reader sees the old file or the new one, never a part."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
