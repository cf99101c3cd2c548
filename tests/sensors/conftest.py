"""Small files in the documented layouts of the four official archives."""

import io
import zipfile

import numpy as np
import pytest


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def as_text(array):
    content = io.BytesIO()
    np.savetxt(content, array, fmt="%17.9e")
    return content.getvalue()


@pytest.fixture(name="zipped")
def zipped_fixture():
    return zipped


@pytest.fixture(scope="session")
def har_arrays():
    """Five people do six activities, each at its own frequency, for ten half-overlapping windows."""
    generator = np.random.default_rng(0)
    rows = []
    for subject, activity in np.ndindex(5, 6):
        signal = np.sin(np.arange(704) * (activity + 1) / 6) + generator.normal(0, 0.1, (3, 704))
        rows += [(signal[:, start : start + 128], activity, subject + 1) for start in range(0, 640, 64)]
    x, activity, subject = map(np.array, zip(*rows, strict=True))
    return {"x": x.astype(np.float16), "activity": activity, "subject": subject}


@pytest.fixture(scope="session")
def har_source(tmp_path_factory, har_arrays):
    folder = tmp_path_factory.mktemp("har")
    order = np.random.default_rng(1).permutation(len(har_arrays["x"]))
    np.savez(folder / "uci_har.npz", **{name: array[order] for name, array in har_arrays.items()})
    return folder


@pytest.fixture(scope="session")
def har_files(har_arrays):
    files = {}
    for split, rows in {"train": har_arrays["subject"] > 2, "test": har_arrays["subject"] <= 2}.items():
        folder = f"UCI HAR Dataset/{split}"
        files[f"{folder}/y_{split}.txt"] = as_text(har_arrays["activity"][rows] + 1)
        files[f"{folder}/subject_{split}.txt"] = as_text(har_arrays["subject"][rows])
        files[f"__MACOSX/{folder}/._y_{split}.txt"] = b"\0\5"
        for channel, axis in enumerate("xyz"):
            files[f"{folder}/Inertial Signals/total_acc_{axis}_{split}.txt"] = as_text(har_arrays["x"][rows, channel])
    return files
