import shutil

import pytest

from schemasim import InputError
from schemasim.formats import archives


@pytest.fixture(params=["zip", "gztar", "tar"])
def archive(request, tmp_path):
    for name in ("top/en/a.txt", "top/hn/b.csv", "top/en/._a.txt", "__MACOSX/c.txt", "top/config.json"):
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{name}\r\n" * 100, encoding="utf-8-sig")
    return tmp_path / shutil.make_archive(tmp_path / "packed/set", request.param, tmp_path / "files")


def texts(path):
    return {member.path.name: member.text() for member in archives.members(path)}


def test_an_archive_reads_like_its_folder(archive, tmp_path):
    expected = {"a.txt": "top/en/a.txt\n" * 100, "b.csv": "top/hn/b.csv\n" * 100}
    assert texts(archive) == texts(tmp_path / "files") == texts(archive.parent) == expected


def test_a_folder_of_several_archives_lists_them(archive):
    shutil.copy(archive, archive.with_name("other.zip"))
    with pytest.raises(InputError, match=r"2 archives here \(other\.zip, set\."):
        texts(archive.parent)


def test_a_path_can_run_into_an_archive(archive):
    assert list(texts(archive / "hn")) == list(texts(archive / "top/hn/b.csv")) == ["b.csv"]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("MAX_BYTES", "file is over"), ("MAX_UNPACKED", "unpacks to over"), ("MAX_FILES", "over 3 files")],
)
def test_limits(archive, monkeypatch, limit, cause):
    monkeypatch.setattr(archives, limit, 3)
    with pytest.raises(InputError, match=cause):
        texts(archive)


@pytest.mark.parametrize("archive", ["zip", "gztar"], indirect=True)
def test_a_broken_download_is_refused(archive):
    archive.write_bytes(archive.read_bytes()[:-6])
    with pytest.raises(InputError, match="not a readable zip or tar"):
        texts(archive)
