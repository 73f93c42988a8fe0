"""A run as the `model-index` of a Hub model card."""

from hbench._util.extras import needs_extra
from hbench.core import registry
from hbench.core.results import Result
from hbench.kinds import find_kind
from hbench.runs.run import Run
from hbench.submissions.privacy import run_without_folders


def card_metadata(run: Run, name: str | None = None) -> str:
    """YAML between two lines of dashes, for the top of a model's README.md."""
    with needs_extra("hub", "Model-card metadata"):
        from huggingface_hub import EvalResult, ModelCardData

    run = run_without_folders(run)
    evaluations = []
    for result in run.results:
        task = registry.tasks().get(result.task)
        copy = task.manifest.hub if task and task.manifest.key_digest == result.digest else None
        evaluations += [
            EvalResult(
                task_type=find_kind(result.kind).hub_task,
                dataset_type=copy.repo if copy else f"hbench-{result.task}",
                dataset_revision=copy.revision if copy else None,
                dataset_name=f"hbench {result.task}, {result.track} ({', '.join(_marks(run, result))})",
                dataset_config=result.track,
                dataset_split="test",
                dataset_args={"version": result.version, "digest": result.digest},
                metric_type=metric,
                metric_value=round(estimate.value, 6),
                metric_args={
                    part: round(getattr(estimate, part), 6)
                    for part in ("low", "high", "chance")
                    if getattr(estimate, part) is not None
                },
            )
            for metric, estimate in result.metrics.items()
        ]
    data = ModelCardData(model_name=name or run.model, eval_results=evaluations, tags=["hbench"])
    return f"---\n{data.to_yaml()}\n---"


def _marks(run: Run, result: Result) -> list[str]:
    marks = {
        "transductive": result.transductive,
        "synthetic": result.synthetic,
        "made outside the evaluator": run.plan.external,
    }
    note = run.facts[result.task].note
    return [result.mode, *(mark for mark, holds in marks.items() if holds), *([note] if note else [])]
