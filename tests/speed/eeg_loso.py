"""Leave-one-subject-out with scikit-learn pipelines: `hbench evaluate` against MOABB, as whole processes.

Both get the same epochs from one file, so MOABB is spared its usual filtering and epoching. Ours starts with an empty
cache each time, so it includes importing and checking that file. The trials are those of samples/uci-erp.npz in
HBENCH_MIRROR, SCALE times over (10 by default) with noise. Arguments name the pipelines to run; JOBS is for both
sides; PEER_PYTHON is the interpreter that has MOABB, if this one has not. pyRiemann imports torch wherever that is
installed, so the covariances take less time and memory in an environment without it.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

RATE = 256
BANDS = ((1, 4), (4, 8), (8, 13), (13, 30), (30, 40))


def band_pass(X):
    from scipy.signal import butter, sosfiltfilt

    return sosfiltfilt(butter(4, (1, 40), "bandpass", fs=RATE, output="sos"), X)


def welch_powers(X):
    from scipy.signal import welch

    frequencies, power = welch(X, RATE, nperseg=128)
    bands = [power[..., (frequencies >= low) & (frequencies < high)].mean(axis=-1) for low, high in BANDS]
    return np.log(np.concatenate(bands, axis=1))


def binned(X):
    return X.reshape(len(X), X.shape[1], 8, -1).mean(axis=3).reshape(len(X), -1)


def with_lda(*functions):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    return make_pipeline(*map(FunctionTransformer, functions), LinearDiscriminantAnalysis("lsqr", shrinkage="auto"))


def band_powers():
    return with_lda(band_pass, welch_powers)


def amplitudes():
    return with_lda(binned)


def covariances():
    from pyriemann.classification import MDM
    from pyriemann.estimation import Covariances
    from sklearn.pipeline import make_pipeline

    return make_pipeline(Covariances("oas"), MDM("euclid"))


PIPELINES = {pipeline.__name__: pipeline for pipeline in (band_powers, covariances, amplitudes)}


def moabb(name, path, jobs):
    import pandas as pd
    from moabb.datasets.fake import FakeDataset
    from moabb.evaluations import CrossSubjectEvaluation
    from moabb.paradigms import MotorImagery

    data = np.load(path)
    subjects = np.unique(data["subject"], return_inverse=True)[1] + 1
    labels = np.char.add("class", np.unique(data["ps"], return_inverse=True)[1].astype(str))

    class GivenEpochs(MotorImagery):
        def get_data(self, *arguments, **keywords):
            return data["X"], labels, pd.DataFrame({"subject": subjects, "session": "0", "run": "0"})

    dataset = FakeDataset(sorted(set(labels.tolist())), n_sessions=1, n_runs=1, n_subjects=int(subjects.max()))
    with tempfile.TemporaryDirectory() as results:
        evaluation = CrossSubjectEvaluation(GivenEpochs(n_classes=3), [dataset], n_jobs=jobs, hdf5_path=results)
        print(json.dumps(float(evaluation.process({name: PIPELINES[name]()})["score"].mean())))


def write_task(folder, scale):
    real = dict(np.load(Path(os.environ["HBENCH_MIRROR"], "samples/uci-erp.npz")))
    data = real | {name: np.repeat(real[name], scale, axis=0) for name in ("X", "subject", "ps")}
    data["X"] += np.random.default_rng(0).standard_normal(data["X"].shape, np.float32)
    np.savez(folder / "trials.npz", **data)
    (folder / "task.toml").write_text('name = "trials"\nkind = "eeg"\ntable = "trials.npz"\ncopies = "allow"\n')
    return len(data["X"])


def main(names):
    from side_by_side import RATIO_COLUMNS, hbench, in_turns, once, ratio_cells, show

    script, jobs, rows = Path(__file__).resolve(), os.environ.get("JOBS", 1), []
    with tempfile.TemporaryDirectory() as scratch:
        trials = write_task(Path(scratch), int(os.environ.get("SCALE", 10)))
        options = {"cwd": scratch, "env": os.environ | {"HBENCH_HOME": f"{scratch}/home", "MNE_DATA": scratch}}
        for name in names:
            ours = hbench("evaluate", f"{script}:{name}", "--task", "task.toml", "--json", "--jobs", jobs)
            peer = [os.environ.get("PEER_PYTHON", sys.executable), script, "--peer", name, "trials.npz", jobs]
            runs = in_turns({"emptying": ["/bin/rm", "-rf", f"{scratch}/home"], "ours": ours, "peer": peer}, **options)
            accuracy = json.loads(runs["ours"].output)["results"][0]["metrics"]["accuracy"]["value"]
            assert abs(accuracy - runs["peer"].answer) < 1e-6, (accuracy, runs["peer"].answer)
            again = once(*ours, **options)
            rows.append((name, *ratio_cells(runs["ours"], runs["peer"]), f"{again.seconds:.2f}", f"{accuracy:.4f}"))
    title = f"Leave one subject out on {trials:,} trials with {jobs} job(s), against MOABB"
    show(title, ("Pipeline", *RATIO_COLUMNS, "Ours s, imported before", "Accuracy of both"), rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        moabb(sys.argv[2], sys.argv[3], int(sys.argv[4]))
    else:
        main(sys.argv[1:] or PIPELINES)
