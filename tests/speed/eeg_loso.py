"""Leave-one-subject-out with a scikit-learn pipeline: `hbench evaluate` against MOABB, as whole processes.

Both get the same epochs from one file, so MOABB is spared its usual filtering and epoching. The usual size is
samples/uci-erp.npz of HBENCH_MIRROR; ten times it is that file's trials repeated with noise.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np


def binned(X):
    return X.reshape(len(X), X.shape[1], 8, -1).mean(axis=3).reshape(len(X), -1)


def lda():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    return make_pipeline(FunctionTransformer(binned), LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"))


def moabb(path, jobs):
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
        print(json.dumps(float(evaluation.process({"lda": lda()})["score"].mean())))


def main():
    from side_by_side import RATIO_COLUMNS, hbench, in_turns, once, python, ratio_cells, show

    real, rows = dict(np.load(Path(os.environ["HBENCH_MIRROR"], "samples/uci-erp.npz"))), []
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            data = real | {name: np.repeat(real[name], scale, axis=0) for name in ("X", "subject", "ps")}
            data["X"] += (scale > 1) * np.random.default_rng(0).standard_normal(data["X"].shape, np.float32)
            np.savez(folder / "trials.npz", **data)
            (folder / "task.toml").write_text('name = "trials"\nkind = "eeg"\ntable = "trials.npz"\n')
            options = {"cwd": folder, "env": os.environ | {"HBENCH_HOME": str(folder / "home"), "MNE_DATA": scratch}}
            preparing = once(*hbench("data", "prepare", "task.toml"), **options).seconds
            for jobs in (1, 2):
                ours = hbench(
                    "evaluate", f"{Path(__file__).resolve()}:lda", "--task", "task.toml", "--json", "--jobs", jobs
                )
                runs = in_turns({"ours": ours, "peer": python(Path(__file__).resolve(), "trials.npz", jobs)}, **options)
                accuracy = json.loads(runs["ours"].output)["results"][0]["metrics"]["accuracy"]["value"]
                assert abs(accuracy - runs["peer"].answer) < 0.003, (accuracy, runs["peer"].answer)
                cells = ratio_cells(runs["ours"], runs["peer"])
                rows.append((f"{len(data['X']):,}", jobs, *cells, f"{preparing:.1f}", accuracy, runs["peer"].answer))
    columns = ("Trials", "Jobs", *RATIO_COLUMNS, "Our one-off import s", "Our accuracy", "Peer's")
    show("Leave one subject out, against MOABB", columns, rows)


if __name__ == "__main__":
    moabb(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()
