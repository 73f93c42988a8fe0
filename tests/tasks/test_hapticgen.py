import json
from pathlib import Path

import numpy as np
import pytest

import hbench_tasks
from hbench.core.task import AnswerKey
from hbench.data.store import load_key
from hbench.kinds import load_task_data
from hbench.kinds.retrieval.key import normalised
from hbench.own.loading import find_task
from hbench_tasks.hapticgen.audit import prompt_shortcuts
from hbench_tasks.hapticgen.choosing import alike_prompts, voted_for
from hbench_tasks.hapticgen.importer import groups_by_signal

NAMES = ("hapticgen", "hapticgen-dev")


@pytest.fixture(scope="module")
def upstream(mirror):
    return voted_for(mirror / "HapticGen/hapticgen-dataset/uservoted")


def test_the_dev_task_has_a_fifth_of_the_groups_and_nothing_of_the_core_task():
    core, dev = (groups_by_signal(find_task(name).manifest) for name in NAMES)
    assert len(core | dev) == len(core) + len(dev) == 793
    assert set(core.values()).isdisjoint(dev.values())
    assert (len(set(core.values())), len(set(dev.values()))) == (98, 24)


def test_each_signal_has_its_own_waveform_and_the_prompt_that_was_typed(upstream):
    prompts = []
    for frozen in (load_task_data(find_task(name)) for name in NAMES):
        media = frozen.open_media()
        for name, text in frozen.key.table.select("id", "text").rows():
            wave, sidecar = upstream[name]
            assert media.read(name) == wave.read_bytes()
            assert text == json.loads(sidecar.read_bytes())["user_prompt"].strip()
        prompts.append(set(frozen.key.table["document"]))
    assert len(upstream) == 793 and len(prompts[0] | prompts[1]) == len(prompts[0]) + len(prompts[1]) == 298


def test_no_prompt_or_upstream_name_is_stored_in_the_package(upstream):
    package = Path(hbench_tasks.__file__).parent / "hapticgen"
    stored = normalised(" ".join(path.read_text(encoding="utf-8") for path in package.glob("*.*")))
    assert not [wave.name for wave, _ in upstream.values() if normalised(wave.stem)[:20] in stored]


def test_only_liked_signals_of_the_final_generator_are_chosen(tmp_path):
    for number, (model, vote) in enumerate([("HapticGen", 1), ("HapticGen", -1), ("Baseline-AudioGen", 1)]):
        (tmp_path / f"{number}.wav").write_bytes(bytes([number]))
        (tmp_path / f"{number}.json").write_text(
            json.dumps({"filename": f"{number}.wav", "model": model, "vote": vote})
        )
    assert [wave.name for wave, _ in voted_for(tmp_path).values()] == ["0.wav"]


def test_prompts_are_joined_by_a_high_cosine_or_as_each_others_nearest():
    angles = np.radians([0, 40, 85, 160, 220, 290])
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    assert sorted(alike_prompts(list("abcdef"), vectors)) == [["a", "b", "c"], ["d", "e"], ["f"]]


def test_the_audit_finds_nearly_equal_prompts_in_two_groups(mirror):
    key = load_key(find_task("hapticgen"))
    by_prompt = AnswerKey(key.manifest, key.table.with_columns(group="document"), key.digest)
    assert [prompt_shortcuts(audited)[0].leak for audited in (key, by_prompt)] == [False, True]
