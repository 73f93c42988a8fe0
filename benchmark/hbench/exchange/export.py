"""A task's inputs as WAV, PNG, MAT and CSV files, for a model in another language."""

from pathlib import Path

from hbench._util.documents import Document, write_document
from hbench._util.errors import HbenchError
from hbench._util.files import atomic
from hbench._util.templating import templates
from hbench.core.task import Task
from hbench.kinds import find_kind, load_task_data
from hbench.kinds.outside.aliases import tested_items
from hbench.kinds.outside.export import Export


class ExportRecord(Document, kw_only=True, frozen=True):
    """export.json"""

    task: str
    version: int
    digest: str
    folds: list[str]


def export_task(task: Task, out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise HbenchError(f"{out} exists and is not an empty folder. Remove it, or choose another with --out.")
    if out.resolve() == Path.cwd():
        raise HbenchError("An export makes a folder of its own. Name a new one with --out.")
    data, kind, manifest = load_task_data(task), find_kind(task.manifest.kind), task.manifest
    with atomic(out.resolve()) as scratch:
        export = Export(data, tested_items(data.key, kind.tracks(manifest)), scratch)
        kind.export(export)
        readme = templates(kind.folder, Path(__file__).parent).get_template("export.md.jinja")
        reference = task.path.name if task.fingerprint else task.name
        export.write("README.md", readme.render(manifest=manifest, reference=reference, folds=len(export.folds)))
        record = ExportRecord(
            task=task.name, version=manifest.version, digest=data.key.digest, folds=[*export.folds.values()]
        )
        write_document(scratch / "export.json", record)
