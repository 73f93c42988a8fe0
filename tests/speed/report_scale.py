"""The size and time of `hbench inspect`, on a task repeated under other names, with the model `random`.

python tests/speed/report_scale.py TASK TIMES
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from msgspec.structs import replace

import hbench
from hbench.core.registry import tasks
from hbench.core.task import Imported, Media, MediaFile, Task
from hbench.kinds import load_task_data
from hbench.reports.page import write_report

NAMES = ("id", "signal", "document", "text", "subject", "item", "group")


def repeated(task, times):
    data = load_task_data(task)
    table, media = data.key.table, data.open_media()
    columns = [name for name in NAMES if name in table]
    key = pl.concat(table.with_columns(pl.col(columns) + f"-{copy}") for copy in range(times))
    files = (
        MediaFile(f"{name}-{copy}", media.read(name), media.suffix(name), rate)
        for name, rate, _ in media.index.iter_rows()
        for copy in range(times)
    )
    manifest = replace(task.manifest, name="repeated", key_digest=None, media_digest=None, hub=None)
    return Task(manifest, lambda *_: Imported(key, lambda: Media("repeated", files, media.details)), task.path)


def main(name, times):
    tasks()["repeated"] = repeated(tasks()[name], int(times))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HBENCH_HOME"] = folder
        run = hbench.evaluate("random", "repeated", out=folder)
        started = time.process_time()
        page = write_report(run, Path(f"{name}-{times}.html"))
        print(f"{page.name}: {page.stat().st_size / 1e6:.1f} MB, {time.process_time() - started:.1f} s of one core")


if __name__ == "__main__":
    main(*sys.argv[1:])
