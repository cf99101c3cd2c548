import functools
import gzip
import hashlib
import http.server
import struct
import threading
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sdhc import DATASETS, InputError, Request
from sdhc.data import coloured, mnist_files, toy, toy4
from sdhc.data.correlation import mutual_information, shifted
from sdhc.data.sources import download
from sdhc.runs.run import dataset

TOY = DATASETS["toy"].correlation


def build(seed=0, **settings):
    return dataset(Request(**settings).data_config(), seed)


def write_idx(folder, images=30, shade=1):
    folder.mkdir(exist_ok=True)
    labels = np.tile(np.arange(10, dtype=np.uint8), images)
    pixels = np.random.default_rng(shade).integers(256, size=(len(labels), 28, 28), dtype=np.uint8)
    for name, array in zip(mnist_files.FILE_NAMES, (pixels, labels) * 2, strict=True):
        header = bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape)
        (folder / f"{name}.gz").write_bytes(gzip.compress(header + array.tobytes(), 1))
    return folder


@pytest.mark.parametrize(("number", "nats"), [(8, 0), (9, 0.027), (10, 0.070), (11, 0.146), (12, 0.277), (13, 0.411)])
def test_the_papers_toy_tables_have_hidden_but_no_attribute_correlation(number, nats):
    assert TOY.hidden(toy.PAPER_TABLES[number]) == pytest.approx(nats, abs=1e-3)
    assert TOY.attribute(toy.PAPER_TABLES[number]) == pytest.approx(0, abs=1e-9)


def test_table_14_is_mostly_hidden_correlation():
    assert coloured.CORRELATION.hidden(coloured.TABLE_14) == pytest.approx(0.332, abs=1e-3)
    assert coloured.CORRELATION.attribute(coloured.TABLE_14) == pytest.approx(0.011, abs=1e-3)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(0, 1), st.sampled_from([TOY, coloured.CORRELATION]))
def test_any_cor_h_gives_a_table_that_has_it(share, correlation):
    table = correlation.table(share * correlation.max_cor_h)
    assert correlation.hidden(table) == pytest.approx(share * correlation.max_cor_h, abs=1e-3)


def test_the_tests_have_the_same_no_and_the_reversed_correlation():
    table = toy.PAPER_TABLES[12]
    np.testing.assert_allclose(
        [shifted(table, at) for at in (0, 0.5, 1)], [table, np.full((6, 2), 0.5), 1 - np.array(table)], atol=1e-12
    )
    data = build(table=table)
    for name, expected in (("test1", 0.9), ("test2", 0.5), ("test3", 0.1)):
        weights, (mode, nuisance) = data.tests[name], data.test.true_modes.T
        assert weights[(mode == 0) & (nuisance == 0)].sum() / weights[mode == 0].sum() == pytest.approx(expected)


def test_training_rows_follow_the_table():
    mode, nuisance = build(table=toy.PAPER_TABLES[12]).train.true_modes.T
    found = [(nuisance[mode == m] == 0).float().mean() for m in range(6)]
    np.testing.assert_allclose(found, [0.9, 0, 0.6, 0.2, 0.9, 0.4], atol=0.06)
    assert found[1] == 0


@pytest.mark.parametrize("sigma", [0, 0.2, 0.4, 0.8])
def test_the_limit_is_what_the_true_boundaries_score(sigma):
    rows = build(sigma=sigma).test.rows
    predicted = np.searchsorted(toy.true_boundaries(sigma), rows.read()[:, 0].numpy()) % 2
    assert toy.limit(sigma) == pytest.approx((predicted == rows.target.numpy()).mean(), abs=0.012)
    assert toy.limit(0.2) == pytest.approx(0.9897, abs=1e-4)


def test_toy4_has_the_five_informations_of_appendix_a5():
    p = toy4.joint().reshape(2, 3, 2, 3, 2, 2)
    plain = [mutual_information(p.sum(axes)) for axes in ((0, 1, 3, 4), (0, 1, 2, 3))]
    hidden = [sum(t.sum() * mutual_information(t) for t in p.sum(axes)) for axes in ((3, 4, 5), (2, 3, 4), (0, 1, 5))]
    np.testing.assert_allclose(plain + hidden, [0.07, 0.13, 0.14, 0.36, 0.28], atol=0.005)
    assert toy4.joint(0).std() == pytest.approx(0)


def test_no_offline_digit_is_in_two_splits():
    data = build(data="cmnist")
    images = [
        {row.tobytes() for row in split.rows.stored.numpy()} for split in (data.train, data.validation, data.test)
    ]
    assert [len(split) for split in images] == [1440, 160, 400]
    assert len(set.union(*images)) == 2000


def test_only_training_digits_get_a_new_mask_at_each_read():
    data, generator, some = build(data="cmnist"), torch.Generator(), slice(50)
    assert not torch.equal(data.train.rows.read(some, generator), data.train.rows.read(some, generator))
    assert torch.equal(data.test.rows.read(some, generator), data.test.rows.read(some, generator))
    assert [coloured.hidden_share(sigma) for sigma in (0.2, 0.5, 0.8)] == pytest.approx([0.09, 0.5, 0.91], abs=0.015)


def test_recolouring_a_digit_changes_only_its_channel():
    rows = build(data="cmnist").test.rows.take(slice(20))
    red, blue = rows.under(0).read(), rows.under(1).read()
    assert red[:, 0].sum() > 0 and red[:, 1].sum() == 0
    assert torch.equal(red, blue.flip(1))


def test_a_runs_identity_follows_the_sources_bytes_and_not_its_path(tmp_path):
    folders = [write_idx(tmp_path / "a"), write_idx(tmp_path / "b"), write_idx(tmp_path / "c", shade=2), None]
    first, copy, other, offline = (Request(data="cmnist", source=folder).configs()[0].key for folder in folders)
    assert first == copy and len({first, other, offline}) == 3
    assert len(build(data="cfashion", source=folders[0]).train.rows) == 4 * 27


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: gzip.compress(b"text" * 9)])
def test_a_damaged_source_file_is_named(tmp_path, damage):
    file = write_idx(tmp_path) / f"{mnist_files.FILE_NAMES[0]}.gz"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=f"{mnist_files.FILE_NAMES[0]}.gz is damaged"):
        build(data="cmnist", source=tmp_path)


def test_a_download_is_checked_and_a_failed_one_leaves_nothing(tmp_path, monkeypatch):
    served = write_idx(tmp_path / "served", images=1)
    monkeypatch.setenv("SDHC_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        md5_sums = tuple(
            hashlib.md5((served / f"{name}.gz").read_bytes()).hexdigest() for name in mnist_files.FILE_NAMES
        )
        official = mnist_files.OfficialFiles("digits", f"http://127.0.0.1:{server.server_port}", md5_sums)
        with pytest.raises(InputError, match="checksum was wrong"):
            replace(official, md5_sums=("0" * 32,) * 4).locate("download")
        with pytest.raises(InputError, match="Could not download"):
            replace(official, url=f"{official.url}/missing").locate("download")
        with pytest.raises(InputError, match="other than an archive"):
            download(f"{official.url}/{mnist_files.FILE_NAMES[0]}.gz", None, "unchecked")
        assert not any(path.is_file() for path in (tmp_path / "home").rglob("*"))
        assert official.locate("download")[0].read_bytes() == (served / f"{mnist_files.FILE_NAMES[0]}.gz").read_bytes()
        zipfile.ZipFile(served / "empty.zip", "w").close()
        assert zipfile.is_zipfile(download(f"{official.url}/empty.zip", None, "unchecked"))
        server.shutdown()
