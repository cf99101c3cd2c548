import zipfile
from dataclasses import replace

import pytest

from sdhc.errors import InputError
from sdhc.readers import archives, limits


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


@pytest.mark.parametrize(
    ("limit", "message"), [("limits.MAX_ARCHIVE_BYTES", "unpacks to"), ("archives.MAX_FILES", "more than")]
)
def test_a_zip_past_a_limit_is_refused_before_any_of_it_is_read(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(f"sdhc.readers.{limit}", 1)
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


def test_a_visitors_zip_may_unpack_to_no_more_than_their_limit(tmp_path):
    upload = archives.Upload("a.zip", write_zip(tmp_path / "a.zip", {"a.bmp": bytes(21 * 10**6)}).read_bytes())
    assert len(list(archives.members(upload))) == 1
    with limits.divided_by(25), pytest.raises(InputError, match="21 MB; the limit is 20 MB"):
        archives.members(upload)


@pytest.mark.parametrize("source", ["folder", "outer.zip"])
def test_a_zip_too_large_for_memory_is_entered_where_it_lies(tmp_path, monkeypatch, source):
    (tmp_path / "folder").mkdir()
    inner = write_zip(tmp_path / "folder" / "inner.zip", {"a.csv": b"1,2"})
    write_zip(tmp_path / "outer.zip", {"inner.zip": inner.read_bytes()})
    monkeypatch.delattr(archives.ArchiveMember, "read")
    (member,) = archives.members(tmp_path / source, enter=lambda _: True)
    with replace(member, size=3 * 10**9).open() as file:
        assert (str(member.path), file.read()) == ("inner.zip/a.csv", b"1,2")
