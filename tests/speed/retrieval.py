"""Retrieval from given embeddings on five folds and four tracks: hbench against MTEB's evaluator and ranx.

The data is synthetic, in the shape of hapticcap-core and at ten times its signals. Each side is timed as a whole
process, and again for later evaluations inside one process, once all imports and compilation are done. Ours
includes the digest checks, the intervals and writing the run. The peers get their galleries ready-made.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

TRACKS, DIMENSIONS, CAPTIONS_PER_SIGNAL = ("all", "sensory", "emotional", "associative"), 384, 39


def make_inputs(signals):
    """An own task whose waveforms and captions say which row of the embeddings is theirs."""
    import soundfile

    from hbench.sdk import find_task, load_task_data

    random, lines = np.random.default_rng(0), ["file,text,category,group"]
    for signal in range(signals):
        soundfile.write(f"{signal}.wav", np.r_[signal / 2**15, random.uniform(-1, 1, 999)], 8000, "FLOAT")
        numbers = range(signal * CAPTIONS_PER_SIGNAL, (signal + 1) * CAPTIONS_PER_SIGNAL)
        lines += [f"{signal}.wav,caption {number},{TRACKS[1 + number % 3]},g{signal // 16}" for number in numbers]
    Path("captions.csv").write_text("\n".join(lines))
    Path("task.toml").write_text('name = "given"\nkind = "retrieval"\ntable = "captions.csv"\n')
    queries = random.standard_normal((signals, DIMENSIONS), np.float32)
    texts = 0.05 * queries.repeat(CAPTIONS_PER_SIGNAL, axis=0)
    np.savez("embeddings.npz", queries=queries, texts=texts + random.standard_normal(texts.shape, np.float32))
    key, pools = load_task_data(find_task("task.toml")).key.table, []
    for track in TRACKS:
        for fold in range(5):
            rows = key.filter(**{f"fold_{fold}": "test"}, **({} if track == "all" else {"category": track}))
            qrels = {}
            for name, text in rows.select("id", "text").iter_rows():
                qrels.setdefault(Path(name).stem, {})[text.split()[1]] = 1
            pools.append((track, qrels))
    Path("pools.json").write_text(json.dumps(pools))


def ours(queries, texts):
    import hbench

    class Given:
        def encode_vibration(self, signals):
            return queries[[round(signal.samples[0] * 2**15) for signal in signals]]

        def encode_text(self, captions):
            return texts[[int(caption.split()[1]) for caption in captions]]

    run = hbench.evaluate(Given, "task.toml", tracks=TRACKS)
    return {result.track: result.metrics["ndcg@10"].value for result in run.results}


def by_pool(score):
    totals = dict.fromkeys(TRACKS, 0.0)
    pools = json.loads(Path("pools.json").read_text())
    for track, qrels in pools:
        totals[track] += len(qrels) * score(qrels, [name for relevant in qrels.values() for name in relevant])
    return {track: total / sum(len(qrels) for name, qrels in pools if name == track) for track, total in totals.items()}


def ranx(queries, texts):
    from ranx import Qrels, Run, evaluate

    def unit(vectors, names):
        chosen = vectors[list(map(int, names))]
        return chosen / np.linalg.norm(chosen, axis=1, keepdims=True)

    def score(qrels, gallery):
        cosines = (unit(queries, qrels) @ unit(texts, gallery).T).tolist()
        run = Run({query: dict(zip(gallery, row, strict=True)) for query, row in zip(qrels, cosines, strict=True)})
        return evaluate(Qrels(qrels), run, ["ndcg@10", "precision@10", "recall@10", "map@10"])["ndcg@10"]

    return by_pool(score)


def mteb(queries, texts):
    import mteb
    from datasets import Dataset
    from mteb._evaluators import RetrievalEvaluator
    from mteb.models.search_wrappers import SearchEncoderWrapper
    from mteb.similarity_functions import cos_sim
    from mteb.timing import TimingStack

    class Given:
        mteb_model_meta = None
        similarity = staticmethod(cos_sim)

        def encode(self, batches, prompt_type, **keywords):
            rows = [int(text) for batch in batches for text in batch["text"]]
            return (queries if prompt_type.value == "query" else texts)[rows]

    metadata = mteb.get_task("NFCorpus").metadata

    def score(qrels, gallery):
        tables = (Dataset.from_dict({"id": names, "text": names}) for names in (gallery, list(qrels)))
        place = {"task_metadata": metadata, "hf_split": "test", "hf_subset": "default", "timer": TimingStack()}
        evaluator = RetrievalEvaluator(*tables, top_k=10, **place)
        found = evaluator(SearchEncoderWrapper(Given()), encode_kwargs={"batch_size": 256, "show_progress_bar": False})
        return evaluator.evaluate(qrels, found, [10]).ndcg["NDCG@10"]

    return by_pool(score)


def run_side(name, times):
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        scores = {"ours": ours, "mteb": mteb, "ranx": ranx}[name](**np.load("embeddings.npz"))
        seconds.append(time.perf_counter() - started)
    print(json.dumps({"scores": scores, "seconds": float(np.median(seconds[1:] or seconds))}))


def main():
    from side_by_side import RATIO_COLUMNS, in_turns, python, ratio_cells, show

    script, rows = Path(__file__).resolve(), []
    for signals, evaluations in ((160, 10), (1600, 2)):
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            os.environ["HBENCH_HOME"] = str(Path(scratch, "home"))
            make_inputs(signals)
            sides = ("ours", "mteb", "ranx")
            warm = in_turns({side: python(script, side, evaluations) for side in sides}, repeats=1)
            whole = in_turns({side: python(script, side, 1) for side in sides})
            for peer in sides[1:]:
                mine, theirs = warm["ours"].answer, warm[peer].answer
                assert all(abs(mine["scores"][track] - theirs["scores"][track]) < 1e-4 for track in TRACKS), (
                    mine,
                    theirs,
                )
                inside = (
                    f"{mine['seconds']:.2f}",
                    f"{theirs['seconds']:.2f}",
                    f"{theirs['seconds'] / mine['seconds']:.1f}x",
                )
                rows.append((f"{signals:,}", peer, *ratio_cells(whole["ours"], whole[peer]), *inside))
            os.chdir(script.parent)
    show(
        "Retrieval from given embeddings",
        ("Signals", "Peer", *RATIO_COLUMNS, "Ours warm s", "Peer warm s", "Warm speed"),
        rows,
    )


if __name__ == "__main__":
    run_side(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()
