import zipfile

import pytest

from sdhc.data import archives
from sdhc.errors import InputError


def write_zip(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_a_zip_and_its_folder_list_the_same_visible_files(tmp_path):
    files = {"b/2.txt": b"two", "a.txt": b"one", "__MACOSX/b/._2.txt": b"", ".DS_Store": b""}
    packed = write_zip(tmp_path / "packed.zip", files)
    zipfile.ZipFile(packed).extractall(tmp_path / "folder")
    for source in (packed, tmp_path / "folder"):
        assert [(str(m.path), m.read()) for m in archives.members(source)] == [("a.txt", b"one"), ("b/2.txt", b"two")]


@pytest.mark.parametrize("name", ["../escaped.png", "/absolute.png", "a\\..\\..\\escaped.png"])
def test_a_path_that_leaves_the_zip_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="points outside"):
        archives.members(write_zip(tmp_path / "a.zip", {name: b"x"}))


@pytest.mark.parametrize(("limit", "message"), [("MAX_UNPACKED_BYTES", "unpacks to"), ("MAX_FILES", "more than")])
def test_a_zip_past_a_limit_is_refused_before_any_of_it_is_read(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(archives, limit, 1)
    with pytest.raises(InputError, match=message):
        archives.members(write_zip(tmp_path / "a.zip", {"a": b"00", "b": b"00"}))


def test_compression_that_cannot_be_bounded_is_refused(tmp_path):
    with pytest.raises(InputError, match="compression method"):
        archives.members(write_zip(tmp_path / "a.zip", {"a": b"0"}, zipfile.ZIP_BZIP2))


def test_a_member_that_understates_its_size_is_named(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"big.png": bytes(1_000_000)})
    path.write_bytes(path.read_bytes().replace((1_000_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))
    with pytest.raises(InputError, match=r"big\.png"):
        next(archives.members(path)).read()


def test_a_cut_off_zip_is_named(tmp_path):
    path = write_zip(tmp_path / "half.zip", {"a": b"0"})
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match=r"half\.zip is not a readable zip"):
        archives.members(path)
