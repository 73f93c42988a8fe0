"""The importer of the four OSF studies, on generated files: the real ones have never been at hand."""

import json
import shutil
import tracemalloc
from io import BytesIO

import numpy as np
import polars as pl
import pytest
from scipy.io import savemat

from hbench._util.errors import HbenchError, UnavailableError
from hbench.kinds import load_task_data
from hbench.own.loading import find_task
from hbench_tasks.haptic_eeg import osf
from tasks.matlab_writer import cell, save_v73
from tasks.osf_mock import serving

pytestmark = pytest.mark.usefixtures("no_mirror")

# For each study: the trials of each condition, and the reports that they get in turn.
STUDIES = {
    "Delay": ([9, 8, 7, 6], [[0], [0, 1], [1], [1]]),
    "Vibration": ([10, 8, 9], [[0], [1, 0], [2]]),
    "Urgency": ([8, 8, 8], [[0], [1, 2], [3, 4]]),
    "Thermal": ([8, 8, 7, 8], [[0], [1, 2], [2, 3], [4]]),
}
SUBJECTS = 3


def generated(name, sizes=None, answers=None, channels=4, samples=20, subjects=SUBJECTS):
    """A trial's first three samples state its subject, its condition and its report."""
    sizes, answers = sizes or STUDIES[name][0], answers or STUDIES[name][1]
    random = np.random.default_rng(0)
    data, reports = [], []
    for subject in range(1, subjects + 1):
        said = [np.resize(np.array(values, float), size) for values, size in zip(answers, sizes, strict=True)]
        arrays = [random.normal(3 * condition, 1, (channels, samples, size)) for condition, size in enumerate(sizes)]
        for condition, array in enumerate(arrays):
            array[0, 0], array[0, 1], array[0, 2] = subject, condition, said[condition]
        data.append(arrays)
        reports.append([np.concatenate(said)[:, None]])
    return data, reports


def write(folder, name, data, reports, save=save_v73):
    folder.mkdir(parents=True, exist_ok=True)
    save(folder / f"{name}.mat", {"data": data if isinstance(data, np.ndarray) else cell(data)})
    save(folder / f"y_SR_{name}.mat", {"y_SR": reports if isinstance(reports, np.ndarray) else cell(reports)})
    return folder


def prepare(name, folder=None):
    return load_task_data(find_task(f"eeg-{name.lower()}"), folder)


def trials_of(frozen, subject):
    return np.load(BytesIO(frozen.open_media().read(subject)))


def test_the_writer_gives_the_layout_that_the_authors_loader_reads(tmp_path):
    mat73 = pytest.importorskip("mat73")
    data, reports = generated("Vibration", sizes=[5, 1, 0])
    for layout in (cell(data), cell([[cell([arrays]) for arrays in data]])):
        write(tmp_path, "Vibration", layout, reports)
        loaded = mat73.loadmat(tmp_path / "Vibration.mat")["data"]
        assert len(loaded) == SUBJECTS
        np.testing.assert_array_equal(loaded[2][0], data[2][0])
        np.testing.assert_array_equal(loaded[2][1], data[2][1][..., 0])
        assert loaded[2][2] is None
    np.testing.assert_array_equal(mat73.loadmat(tmp_path / "y_SR_Vibration.mat")["y_SR"][1][0], reports[1][0].ravel())


@pytest.mark.parametrize(
    ("name", "stimuli", "reports"),
    [
        (
            "Delay",
            {"0 ms": "no delay", "120 ms": "delay", "250 ms": "delay", "400 ms": "delay"},
            {"0": "no delay", "1": "delay"},
        ),
        (
            "Vibration",
            {"0 g": "no vibration", "1.56 g": "low intensity", "2.26 g": "high intensity"},
            {"0": "no vibration", "1": "low intensity", "2": "high intensity"},
        ),
        (
            "Urgency",
            {"no vibration": "no urgency", "urgent": "low urgency", "very urgent": "high urgency"},
            {"0": "no urgency", "1": "low urgency", "2": "low urgency", "3": "high urgency", "4": "high urgency"},
        ),
        (
            "Thermal",
            {"9 °C": "very cold", "15 °C": "cold", "32 °C": "hot", "42 °C": "very hot"},
            {"0": "very cold", "1": "cold", "3": "hot", "4": "very hot"},
        ),
    ],
)
def test_every_trial_keeps_its_own_labels(tmp_path, name, stimuli, reports):
    data, said = generated(name, channels=32)
    frozen = prepare(name, write(tmp_path / "osf" / "deep", name, data, said).parent)
    key = frozen.key.table
    assert dict(key.select("condition", "ps").unique().iter_rows()) == stimuli
    assert dict(key.select("report", "sr").unique().iter_rows()) == reports
    assert len(key) == SUBJECTS * (sum(STUDIES[name][0]) - 8 * (name == "Thermal"))
    assert frozen.open_media().details == {"sfreq": 250.0}
    for number in range(1, SUBJECTS + 1):
        rows, trials = key.filter(subject=f"s0{number}").sort("position"), trials_of(frozen, f"s0{number}")
        assert rows["position"].to_list() == list(range(len(trials)))
        assert trials.shape[1:] == (32, 20)
        told = [[number, list(stimuli).index(c), int(r)] for c, r in rows.select("condition", "report").iter_rows()]
        assert trials[:, 0, :3].tolist() == told
        stored = np.concatenate(data[number - 1], axis=2).transpose(2, 0, 1).astype(np.float32)
        assert len({trial.tobytes() for trial in trials} & {trial.tobytes() for trial in stored}) == len(trials)


def test_the_order_is_drawn_anew_for_each_subject_and_hides_the_stimulus(tmp_path):
    key = prepare("Vibration", write(tmp_path, "Vibration", *generated("Vibration", sizes=[100] * 3))).key.table
    orders = key.sort("id").group_by("subject").agg(pl.col("ps").rank("dense"))["ps"].to_list()
    assert np.abs(np.triu(np.corrcoef([*orders, range(300)]), 1)).max() < 0.2


def test_each_way_to_save_the_cells_gives_the_same_task(tmp_path):
    data, reports = generated("Vibration", sizes=[6, 1, 5], answers=[[0], [1], [2]])
    data[1][1], reports[1][0] = np.empty((0, 0)), np.delete(reports[1][0], 6, axis=0)
    nested = cell([[cell([arrays]) for arrays in data]])
    as_rows = cell([[cell([[said.T.astype(np.uint8)]]) for [said] in reports]])
    outcomes = set()
    for index, (layout, save) in enumerate(
        (layout, save) for layout in ((data, reports), (nested, as_rows)) for save in (save_v73, savemat)
    ):
        frozen = prepare("Vibration", write(tmp_path / str(index), "Vibration", *layout, save))
        outcomes.add((frozen.key.digest, len(frozen.key.table), trials_of(frozen, "s02").tobytes()))
    assert [trials for _, trials, _ in outcomes] == [35]


def test_five_steps_may_count_from_one(tmp_path):
    folder = write(tmp_path, "Thermal", *generated("Thermal", answers=[[1], [2, 3], [4], [5]]))
    key = prepare("Thermal", folder).key.table
    assert key["ps"].equals(key["sr"])
    assert "3" not in key["report"]


@pytest.mark.parametrize(
    ("name", "answers", "message"),
    [
        ("Vibration", [[1], [2], [3]], "values 1, 2, 3, and what they stand for is ambiguous"),
        ("Thermal", [[0], [1], [2], [3]], "ambiguous. Code them as whole numbers from 0 to 4, or 1 to 5"),
        ("Urgency", [[0], [1.5], [2]], "values 0, 1.5, 2,"),
        ("Delay", [[0], [np.nan], [1], [1]], "values 0, 1, nan,"),
        ("Delay", [[2], [1], [1], [1]], "do not rise with the stimulus"),
    ],
)
def test_a_doubtful_coding_is_refused(tmp_path, name, answers, message):
    with pytest.raises(HbenchError, match=message):
        prepare(name, write(tmp_path, name, *generated(name, answers=answers)))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda d, r: r[1].__setitem__(0, r[1][0][:-1]), r"Subject 2 has 30 trials \(9 \+ 8 \+ 7 \+ 6\).* 29 reports"),
        (lambda d, r: d[2].__setitem__(0, d[2][0][..., 1:]), "Subject 3 has 29 trials .* 30 reports"),
        (lambda d, r: r.pop(), "reports of 2 subjects, and Delay.mat has trials of 3"),
        (lambda d, r: [arrays.pop() for arrays in d], "3 conditions, and the Delay study has 4"),
        (lambda d, r: d[1].__setitem__(2, d[1][2][1:]), r"Subject 2's condition '250 ms' .* \(3, 20, 7\)"),
        (lambda d, r: d[2][1].fill(np.nan), "Subject 3 .* not finite"),
        (lambda d, r: d[0].__setitem__(0, d[0][0] * 1j), "other than real numbers"),
    ],
)
def test_files_that_do_not_fit_are_never_trimmed(tmp_path, fault, message):
    data, reports = generated("Delay")
    fault(data, reports)
    with pytest.raises(HbenchError, match=message):
        prepare("Delay", write(tmp_path, "Delay", data, reports))


@pytest.mark.parametrize("save", [save_v73, savemat])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path, save: path.write_bytes(path.read_bytes()[:5000]), "cannot be read as a MATLAB file"),
        (lambda path, save: path.write_text("<html>Sign in</html>" * 20), "cannot be read as a MATLAB file"),
        (lambda path, save: path.write_bytes(b""), "cannot be read as a MATLAB file"),
        (lambda path, save: save(path, {"EEG": np.ones((2, 2))}), "no variable `data`, only: EEG"),
        (lambda path, save: save(path, {"data": np.ones((2, 2))}), "not a cell array"),
        (lambda path, save: path.unlink(), "lacks Delay.mat"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, save, damage, message):
    damage(write(tmp_path, "Delay", *generated("Delay"), save) / "Delay.mat", save)
    with pytest.raises(HbenchError, match=message):
        prepare("Delay", tmp_path)


def test_one_subject_at_a_time_is_in_memory(tmp_path):
    data, reports = generated("Delay", channels=8, samples=250, subjects=24)
    task = find_task("eeg-delay")
    write(tmp_path, "Delay", data, reports)
    task.importer(task.manifest, tmp_path)  # So that no module is imported while memory is traced.
    tracemalloc.start()
    total = sum(len(file.content) for file in task.importer(task.manifest, tmp_path).media().files)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < total / 3


def test_the_mirror_serves_an_evaluation_that_says_the_order_is_drawn(tmp_path, monkeypatch, cli):
    write(tmp_path / "mirror" / "osf.io" / "7up4z", "Urgency", *generated("Urgency", sizes=[12] * 3))
    monkeypatch.setenv("HBENCH_MIRROR", str(tmp_path / "mirror"))
    (tmp_path / "lda.py").write_text(
        "from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA\n"
        "from sklearn.pipeline import make_pipeline\nfrom sklearn.preprocessing import FunctionTransformer\n"
        "model = make_pipeline(FunctionTransformer(lambda X: X[:, 1:].mean(axis=2)), LDA())\n"
    )
    output = cli("evaluate", "lda", "--task", "eeg-urgency", "--track", "ps", "--track", "sr-calibrated@10", "--json")
    ps, calibrated = json.loads(output)["results"]
    assert (ps["units"], ps["metrics"]["accuracy"]["value"]) == (SUBJECTS, 1)
    assert "frozen random draw" in " ".join(calibrated["notes"])


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "project"
    write(root / "datasets", "Delay", *generated("Delay"))
    for name in ("A.txt", "B.txt", "C.txt", "datasets/A.txt", "datasets/Thermal.mat"):
        (root / name).write_text(name)
    with serving(root) as server:
        monkeypatch.setattr(osf, "LISTING", f"{server.url}/list/")
        yield server


def test_osf_download_survives_paging_a_429_and_a_truncated_file(project):
    downloaded = prepare("Delay")
    assert project.refusals == 1
    assert project.downloads == {"datasets/Delay.mat": 2, "datasets/y_SR_Delay.mat": 2}
    local = prepare("Delay", project.root)
    assert (downloaded.key.digest, downloaded.media_digest) == (local.key.digest, local.media_digest)


def test_a_download_that_is_always_cut_leaves_no_file(project, empty_home):
    project.cuts = 100
    with pytest.raises(UnavailableError, match="cut short"):
        prepare("Delay")
    assert not [path for path in (empty_home / "downloads").rglob("*") if path.is_file()]


def test_osf_files_that_are_missing_or_ambiguous_are_named(project):
    with pytest.raises(UnavailableError, match=r"0 different files called Urgency\.mat"):
        prepare("Urgency")
    shutil.copy(project.root / "A.txt", project.root / "delay.mat")
    with pytest.raises(UnavailableError, match=r"2 different files called Delay\.mat"):
        prepare("Delay")


def test_without_osf_the_error_says_what_to_do(project):
    project.shutdown()
    project.server_close()
    with pytest.raises(UnavailableError) as raised:
        prepare("Thermal")
    for part in ("no connection", "Thermal.mat and y_SR_Thermal.mat", "prepare eeg-thermal --from", "--suite demo"):
        assert part in str(raised.value)
