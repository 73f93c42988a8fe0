import json
import sys
from pathlib import Path

import numpy as np
import pytest

import hbench
from hbench.models.origins import find_origin

ENCODER = """
import numpy as np

class Model:
    def __init__(self, width=4):
        self.note = f"width {width!r}"

    def encode_vibration(self, signals):
        return np.array([signal.samples[:4] for signal in signals])

    def encode_text(self, texts):
        return np.array([[len(text), text.count("a"), text.count("e"), 1.0] for text in texts])

model = Model
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def evaluate(model, **options):
    return hbench.evaluate(model, "demo-retrieval", tracks="all", **options)


@pytest.mark.parametrize(
    ("path", "ending", "reference"),
    [
        ("my_model.py", "", "my_model"),
        ("my_model.py", "", "my_model.py"),
        ("my_model.py", "", "my_model:Model"),
        ("mes modèles/v1.2-final.py", "", "mes modèles/v1.2-final.py"),
        ("mes modèles/mine.py", "", "mes modèles/mine.py:Model"),
        ("lab/nets/mine.py", "", "lab.nets.mine:Model"),
        ("bundle/__init__.py", "", "bundle"),
        ("json.py", "", "json.py"),
        ("my_model.py", "model = Model()", "my_model"),
        ("my_model.py", "model = lambda width=1: Model(width)", "my_model"),
        ("my_model.py", "model = {'retrieval': Model}", "my_model"),
    ],
)
def test_every_form_of_model_runs_and_is_found_again_from_another_folder(path, ending, reference, monkeypatch):
    write(path, ENCODER + ending)
    run = evaluate(reference)
    assert run.results[0].units == 120
    sources = find_origin(reference).sources()
    monkeypatch.chdir(run.path)
    assert find_origin(run.plan.reference).sources() == sources
    assert sys.modules["json"] is json


def test_an_installed_attribute_runs():
    run = hbench.evaluate("sklearn.dummy:DummyClassifier", "demo-eeg", settings={"strategy": "uniform"})
    assert (
        run.provenance.command == "hbench evaluate sklearn.dummy:DummyClassifier --task demo-eeg --set strategy=uniform"
    )


@pytest.mark.parametrize(
    ("text", "value"), [("3", 3), ("1e-3", 0.001), ("False", False), ("[1, 2]", [1, 2]), ("a=b", "a=b")]
)
def test_settings_arrive_as_keywords(cli, text, value):
    write("my_model.py", ENCODER)
    printed = json.loads(cli("evaluate", "my_model", "--suite", "demo", "--set", f"width={text}", "--json"))
    assert {result["model_note"] for result in printed["results"]} == {f"width {value!r}"}


def test_an_edited_model_or_helper_is_never_taken_for_the_earlier_one():
    write("my_model.py", "import lab_helper\n" + ENCODER + "model = lambda: Model(lab_helper.WIDTH)")
    runs = []
    for width in (1, 2, 2):
        write("lab_helper.py", f"WIDTH = {width}")
        runs.append(evaluate("my_model", reuse=True))
    assert [run.facts["demo-retrieval"].note for run in runs] == ["width 1", "width 2", "width 2"]
    assert runs[0].path != runs[1].path == runs[2].path


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("signal.samples[:4] for", "signal.samples[0] for", r"encode_vibration returned the shape \(32,\) for 32"),
        ("for text in texts", "for text in texts[1:]", "one vector for each item"),
        ("samples[:4]", "samples[:5]", "encode_text 4|encode_vibration 5"),
        ("samples[:4]", "samples[:len(signals)]", "called in batches"),
        ("np.array([signal.samples[:4]", "([signal.samples[:4 + (signal.samples[0] > 0)]", "different lengths"),
        ("1.0]", "np.nan if 'drill' in text else 1]", "NaN or infinity for 'It reminds me of .*drill"),
        ("return np.array([[len", "np.array([[len", "encode_text returned NoneType"),
        ("def encode_text", "def encode_texts", "Is 'encode_texts' meant to be 'encode_text'"),
        ("def encode_text", "def words", "no method encode_text"),
        ("def encode_", "def unrelated_name_", "no method encode_vibration or encode_text"),
        ("model = Model", "", "no attribute 'model'"),
        ("model = Model", "model = {'retreival': Model}", "Did you mean 'retrieval'"),
        ("width=4", "width", "--set width=VALUE"),
        ("samples[:4]", "sample", r"AttributeError.*\n.*my_model.py, line 9.*\n.*signal\.sample for"),
        ("samples[:4]", "samples.reshape(7, 7)", r"ValueError.*\n.*my_model.py, line 9"),
        ("import numpy as np", "import nunpy", r"ModuleNotFoundError.*\n.*line 2"),
        ("class Model:", "class Model", r"SyntaxError.*\n.*my_model.py, line 4"),
        ("import numpy as np", "raise SystemExit(0)", "SystemExit"),
        ("samples[:4]", "samples.repeat(10**12)", "ran out of memory"),
    ],
)
def test_a_faulty_model_gets_a_message_that_names_the_cause(old, new, message):
    write("my_model.py", ENCODER.replace(old, new))
    with pytest.raises(hbench.HbenchError, match=message):
        evaluate("my_model")
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["clasic"], "Did you mean 'classic'"),
        (["models/absent.py"], "does not exist"),
        (["open_clip"], "open_clip:ARCH/WEIGHTS"),
        (["random", "--task", "hapticap-core"], "Did you mean 'hapticcap-core'"),
        (["random", "--suite", "demos"], "Did you mean 'demo'"),
        (["random", "--suite", "demo", "--track", "sensry"], "Did you mean 'sensory'"),
        (["random", "--suite", "demo", "--seeds", "0"], "at least 1"),
        (["random", "--suite", "demo", "--set", "seed=3"], "never picked"),
        (["my_model", "--suite", "demo", "--set", "widht=3"], "Did you mean 'width'"),
        (["my_model", "--set", "width"], "KEY=VALUE"),
        (["my_model", "--task", "demo-touch"], "no method encode_touch"),
        (["majority", "--task", "demo-touch"], "is for eeg tasks"),
        (["--resume", "runs", "--seeds", "2"], "as it was planned"),
    ],
)
def test_a_faulty_command_is_refused_before_a_run_is_made(cli, arguments, message):
    write("my_model.py", ENCODER)
    with pytest.raises(hbench.HbenchError, match=message):
        cli("evaluate", *arguments)
    assert not Path("runs").exists()


def test_a_file_with_a_built_ins_name_is_ambiguous():
    write("classic.py", ENCODER)
    with pytest.raises(hbench.HbenchError, match="both a built-in model and a file"):
        evaluate("classic")


def test_a_drives_colon_is_part_of_the_path():
    with pytest.raises(hbench.HbenchError, match=r"C:\\models\\mine.py does not exist"):
        find_origin(r"C:\models\mine.py")


class Guesser:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return np.zeros(len(X))


def test_a_model_that_fits_no_core_task_is_told_those_that_it_does():
    needs_waveforms = type("Net", (Guesser,), {"needs": "waveforms"})
    with pytest.raises(hbench.HbenchError, match=r"needs EEG waveforms, and eeg-laser holds features.*demo-eeg"):
        hbench.evaluate(needs_waveforms)


def test_a_function_that_hands_out_one_object_is_refused():
    shared = Guesser()
    with pytest.raises(hbench.HbenchError, match="same object each time"):
        hbench.evaluate(lambda: shared, "demo-eeg", shares=__name__)


@pytest.mark.parametrize(
    ("answer", "message"), [(np.ones((48, 2)), "argmax"), (np.full(48, 2), "0 to 1"), (np.full(48, np.nan), "nan")]
)
def test_faulty_eeg_predictions_are_named(answer, message):
    with pytest.raises(hbench.HbenchError, match=message):
        hbench.evaluate(type("Faulty", (Guesser,), {"predict": lambda self, X: answer}), "demo-eeg")


def test_a_users_own_network_gets_the_recipe():
    import torch

    def network(n_chans, n_times, n_outputs):
        return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(n_chans * n_times, n_outputs))

    for model in (network, network(8, 256, 2), lambda: network(8, 256, 2)):
        run = hbench.evaluate(model, "demo-eeg", tracks="ps", settings={"epochs": 2})
        assert run.facts["demo-eeg"].parameters == 8 * 256 * 2 + 2


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("pyriemann", "hbench_baselines.eeg.xdawn"))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pyriemann", None)
    with pytest.raises(hbench.HbenchError, match=r"pip install .*hbench\[eeg\] @ "):
        hbench.evaluate("xdawn", "demo-eeg")


@pytest.mark.parametrize("kind", ["retrieval", "touch", "eeg"])
def test_a_new_model_passes_its_check_and_beats_chance(cli, kind):
    cli("new", kind, "starter")
    assert f"{kind}: ok" in cli("check", "starter")
    result = hbench.evaluate("starter", suite="demo").results[0]
    assert result.metrics[result.ranking_metric].low > result.metrics[result.ranking_metric].chance
    with pytest.raises(hbench.HbenchError, match="exists already"):
        cli("new", kind, "starter")


@pytest.mark.parametrize(
    ("new", "message"),
    [("len(texts) ** 2]", "depend on the batch size"), ("np.random.default_rng().normal(0, 99)]", "one seed")],
)
def test_check_explains_faults_that_raise_nothing(cli, new, message):
    write("my_model.py", ENCODER.replace("1.0]", new))
    with pytest.raises(hbench.HbenchError, match=message):
        cli("check", "my_model")
