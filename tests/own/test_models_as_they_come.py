"""From a lab's raw files to a score, with models that have no pair of encoders, by public names and commands alone."""

from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

import hbench

MODELS = """
import numpy as np

WORDS = {"slow": 40, "medium": 120, "fast": 300}


def pitch(signal):
    return np.abs(np.fft.rfft(signal.samples)).argmax() * signal.rate / len(signal.samples)


class Judge:
    def score_pairs(self, signals, texts):
        return [[-abs(pitch(signal) - WORDS[text.split()[1]]) for text in texts] for signal in signals]


class Talker:
    def choose_class(self, images, classes):
        answers = {0: "It feels soft.", 1: "Moderately hard, I think", 2: "I cannot tell."}
        return [answers[int(np.mean(image) // 85)] for image in images]


class Encoder:
    def encode_vibration(self, signals):
        return [[pitch(signal), abs(pitch(signal) - 120)] for signal in signals]

    def encode_touch(self, images):
        return [[np.mean(image), np.std(image)] for image in images]
"""


def test_a_judge_a_model_that_talks_and_a_bare_encoder_are_scored_on_a_labs_files(cli):
    random, captions, presses = np.random.default_rng(0), ["file,text"], ["file,hardness"]
    for number in range(30):
        word, hertz = [("slow", 40), ("medium", 120), ("fast", 300)][number % 3]
        tone = 0.3 * np.sin(2 * np.pi * hertz * np.arange(1000) / 2000) + random.normal(0, 0.2, 1000)
        soundfile.write(f"{number}.wav", tone / 2, 2000)
        captions.append(f"{number}.wav,a {word} buzz")
        pixels = random.integers(0, 80, (24, 24, 3)) + 85 * (number % 3)
        Image.fromarray(pixels.astype(np.uint8)).save(f"{number}.png")
        presses.append(f"{number}.png,{['soft', 'moderately hard', 'hard'][number % 3]}")
    Path("captions.csv").write_text("\n".join(captions))
    Path("presses.csv").write_text("\n".join(presses))
    Path("buzzes.toml").write_text('kind = "retrieval"\nname = "buzzes"\ntable = "captions.csv"\ncopies = "allow"')
    Path("presses.toml").write_text('kind = "touch"\nname = "presses"\ntable = "presses.csv"\nlabels = ["hardness"]')
    Path("lab.py").write_text(MODELS)

    def scores(run):
        return {(result.mode, round(result.metrics[result.ranking_metric].value, 2)) for result in run.results}

    assert scores(hbench.evaluate("lab.py:Judge", "buzzes.toml")) == {("zero-shot", 1)}
    assert scores(hbench.evaluate("probe:lab.py:Encoder", "buzzes.toml", tracks="all")) == {("trained", 1)}
    assert scores(hbench.evaluate("probe:lab.py:Encoder", "presses.toml")) == {("supervised", 1)}
    assert "in 10 of 30 answers" in cli("evaluate", "lab.py:Talker", "--task", "presses.toml", "--out", "talks")
    [folder] = Path("talks").glob("lab*")
    assert scores(hbench.load_run(folder)) == {("zero-shot", 0.67)}
    cli("inspect", folder, "--out", "page.html")
    assert "I cannot tell." in Path("page.html").read_text()
    for model in ("lab.py:Talker", "probe:lab.py:Encoder"):
        assert "touch: ok" in cli("check", model)
