import os

import pytest

from schemasim import InputError
from schemasim.formats.text import decode, read_text, replacing, write_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, end):
    assert decode(f"Zoë{end}café{end}".encode(encoding), "f") == "Zoë\ncafé\n"


@pytest.mark.parametrize(
    ("raw", "message"),
    [("é\n".encode() + b"\xff", "f:2: this is not valid text"), (b"a\nb\0", "f:2: this is not a text file")],
)
def test_damaged_and_binary_files_are_refused(raw, message):
    with pytest.raises(InputError, match=message):
        decode(raw, "f")


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        read_text(tmp_path / "absent", 10)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "f", "old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "f") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]


def test_a_failed_write_names_the_users_path(tmp_path):
    with pytest.raises(OSError) as raised:
        write_text(tmp_path / "absent" / "f", "x")
    assert raised.value.filename == str(tmp_path / "absent" / "f")


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"


def test_a_pipe_is_written_to_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text(tmp_path / "pipe", "new")
        assert reader.read() == "new"
