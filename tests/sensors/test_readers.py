import shutil
import tarfile

import numpy as np
import pytest
from scipy.io import savemat

from sdhc.data.sensors import hhar, mfd, realworld, uci_har
from sdhc.errors import InputError


def test_uci_har_reads_the_same_windows_from_the_nested_zip_and_from_shuffled_arrays(
    tmp_path, zipped, har_files, har_source
):
    (tmp_path / "human+activity+recognition.zip").write_bytes(zipped({"UCI HAR Dataset.zip": zipped(har_files)}))
    official, packed = uci_har.read(tmp_path), uci_har.read(har_source)

    def labelled(windows):
        return {(x.tobytes(), t, n) for x, t, n in zip(windows.x, windows.target, windows.nuisance, strict=True)}

    assert official.x.shape == (300, 3, 128)
    assert labelled(official) == labelled(packed)


def test_uci_har_rebuilds_its_recordings_from_shuffled_windows(har_source):
    windows = uci_har.read(har_source)
    joined = windows.recording[1:] == windows.recording[:-1]
    assert len(set(windows.recording)) == 30
    assert joined.sum() == 270
    np.testing.assert_array_equal(windows.x[1:, :, :64][joined], windows.x[:-1, :, 64:][joined])


@pytest.mark.parametrize(("content", "message"), [(None, "y_test.txt"), (b"1\nwalking\n", "should hold")])
def test_uci_har_names_what_is_missing_or_broken(tmp_path, zipped, har_files, content, message):
    files = har_files | {"UCI HAR Dataset/test/y_test.txt": content}
    (tmp_path / "har.zip").write_bytes(zipped({name: data for name, data in files.items() if data}))
    with pytest.raises(InputError, match=message):
        uci_har.read(tmp_path)


def test_uci_har_never_unpickles(tmp_path):
    np.savez(tmp_path / "uci_har.npz", x=np.array([{}], dtype=object), activity=[0], subject=[1])
    with pytest.raises(InputError, match="allow_pickle"):
        uci_har.read(tmp_path)


def chest_csv(value, times):
    return "id,attr_time,attr_x,attr_y,attr_z\n" + "".join(f"{i},{t},{value},{i},9.8\n" for i, t in enumerate(times))


def test_realworld_reads_the_chest_through_nested_zips_and_breaks_at_gaps(tmp_path, zipped):
    steady = np.arange(300) * 20
    gapped = steady + 60_000 * (np.arange(300) >= 150)
    walking = zipped({"acc_walking_chest.csv": chest_csv(1, steady), "acc_walking_head.csv": chest_csv(9, steady)})
    stairs = zipped({"acc_climbingdown_2_csv.zip": zipped({"acc_climbingdown_2_chest.csv": chest_csv(2, gapped)})})
    files = {
        "proband1/data/acc_walking_csv.zip": walking,
        "proband1/data/acc_walking_chest.csv": chest_csv(1, steady),
        "proband14/data/acc_climbingdown_csv.zip": stairs,
        "proband14/data/gyr_walking_csv.zip": b"never opened",
    }
    (tmp_path / "realworld2016_dataset.zip").write_bytes(zipped(files))
    windows = realworld.read(tmp_path)
    assert windows.x.shape == (5, 3, 150)
    assert windows.x[:, :2, 0].tolist() == [[1, 0], [1, 75], [1, 150], [2, 0], [2, 150]]
    assert [realworld.ACTIVITIES[value] for value in windows.target] == ["walking"] * 3 + ["climbing down"] * 2
    assert list(windows.nuisance) == ["user 01"] * 3 + ["user 14"] * 2


def test_hhar_keeps_one_device_and_no_window_spans_two_labels_or_a_missing_value(tmp_path, zipped):
    stretches = [("a", "sit", 1), ("a", "null", 7), ("a", "bike", 2), ("b", "bike", 3), ("b", "walk", "")]
    lines = ["Index,Arrival_Time,Creation_Time,x,y,z,User,Model,Device,gt"]
    for number, (user, label, value) in enumerate(stretches):
        for row in range(number * 200, number * 200 + 200):
            lines.append(f"{row},0,{row * 20_000_000},{value},0,9.8,{user},samsungold,samsungold_1,{label}")
            lines.append(f"{row},0,{row * 20_000_000},99,0,9.8,{user},s3,s3_1,{label}")
    inner = zipped({"Activity recognition exp/Phones_accelerometer.csv": "\n".join(lines)})
    (tmp_path / "heterogeneity+activity+recognition.zip").write_bytes(zipped({"Activity recognition exp.zip": inner}))
    windows = hhar.read(tmp_path)
    assert [set(window[0]) for window in windows.x] == [{1}, {1}, {2}, {2}, {3}, {3}]
    assert [hhar.ACTIVITIES[value] for value in windows.target[::2]] == ["sitting", "biking", "biking"]
    assert list(windows.nuisance[::2]) == ["user a", "user a", "user b"]


def write_bearing(folder, name, value):
    channels = np.zeros((1, 7), dtype=[("Name", object), ("Type", object), ("Data", object)])
    for entry in range(7):
        channels[0, entry] = (f"channel {entry}", 4, np.full((1, 10_000), value if entry == 6 else -1.0))
    savemat(folder / f"{name}.mat", {name: {"Info": 0, "X": 0, "Y": channels}})
    return folder / f"{name}.mat"


def test_mfd_reads_vibration_and_labels_it_by_file_name(tmp_path):
    for value, name in enumerate(["N09_M07_F10_K001_1", "N15_M07_F04_KA04_4", "N15_M07_F10_KI14_2"]):
        write_bearing(tmp_path, name, value)
    write_bearing(tmp_path, "N15_M07_F10_KI14_12", 9)
    write_bearing(tmp_path, "N15_M07_F10_KB23_1", 9)
    windows = mfd.read(tmp_path)
    assert windows.x.shape == (6, 1, 5120)
    assert windows.x[::2, 0, 0].tolist() == [0, 1, 2]
    assert [mfd.FAULTS[value] for value in windows.target[::2]] == ["healthy", "outer damage", "inner damage"]
    assert list(windows.nuisance[::2]) == ["N09_M07_F10", "N15_M07_F04", "N15_M07_F10"]


@pytest.mark.skipif(not shutil.which("bsdtar"), reason="bsdtar is not installed")
def test_mfd_unpacks_a_bearings_archive(tmp_path):
    # No free program writes RAR, and bsdtar tells formats apart by their content.
    recording = write_bearing(tmp_path, "N09_M07_F10_KA04_1", 5)
    with tarfile.open(tmp_path / "KA04.rar", "w") as archive:
        archive.add(recording, f"KA04/{recording.name}")
    recording.unlink()
    assert (mfd.read(tmp_path).x == 5).all()


@pytest.mark.parametrize("name", ["KA04.rar", "N09_M07_F10_KA04_1.mat"])
def test_mfd_names_a_damaged_file(tmp_path, name):
    (tmp_path / name).write_bytes(b"<html>Not found</html>")
    with pytest.raises(InputError, match=name):
        mfd.read(tmp_path)


@pytest.mark.parametrize("reader", [uci_har, realworld, hhar, mfd])
def test_an_empty_folder_is_told_what_it_lacks(tmp_path, reader):
    with pytest.raises(InputError, match="does not hold"):
        reader.read(tmp_path)


@pytest.mark.parametrize(
    "damage", [lambda content: content[:200], lambda content: content[:128] + bytes(64) + content[192:]]
)
def test_mfd_skips_a_damaged_recording_and_says_so(tmp_path, damage):
    write_bearing(tmp_path, "N15_M01_F10_KA08_1", 1)
    spoilt = write_bearing(tmp_path, "N15_M01_F10_KA08_2", 2)
    spoilt.write_bytes(damage(spoilt.read_bytes()))
    windows = mfd.read(tmp_path)
    assert (windows.x == 1).all()
    assert windows.notes == ("Skipped N15_M01_F10_KA08_2.mat, which is damaged.",)
