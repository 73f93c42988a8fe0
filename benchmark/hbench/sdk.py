"""What a package of tasks, models, kinds or commands may use beside the public names. docs/sdk.md describes each."""

from typing import TYPE_CHECKING

from hbench._util.lazy import lazy_names

if TYPE_CHECKING:
    from hbench._util.documents import (
        Document as Document,
        Record as Record,
        read_document as read_document,
        to_json as to_json,
        write_document as write_document,
    )
    from hbench._util.errors import (
        ModelError as ModelError,
        UnavailableError as UnavailableError,
        some_of as some_of,
        unknown_name as unknown_name,
    )
    from hbench._util.extras import needs_extra as needs_extra
    from hbench._util.files import (
        atomic as atomic,
        remove as remove,
        safe_name as safe_name,
        sha256_of as sha256_of,
        write_atomically as write_atomically,
    )
    from hbench._util.folders import walk as walk
    from hbench._util.home import home as home, mirror as mirror
    from hbench._util.progress import console as console, say as say, with_progress as with_progress
    from hbench._util.shuffling import opaque as opaque, shuffled as shuffled
    from hbench._util.templating import templates as templates
    from hbench._util.threads import in_threads as in_threads, one_ahead as one_ahead
    from hbench._util.wording import counted as counted, duration as duration, percent as percent, plural as plural
    from hbench.cli import options as options
    from hbench.core.manifest import (
        Figure as Figure,
        Finding as Finding,
        Fold as Fold,
        Manifest as Manifest,
        Track as Track,
    )
    from hbench.core.registry import tasks as tasks
    from hbench.core.results import Estimate as Estimate, UnitConfusions as UnitConfusions, UnitScores as UnitScores
    from hbench.core.task import AnswerKey as AnswerKey, Imported as Imported, Media as Media, MediaFile as MediaFile
    from hbench.data.digests import digest_of_files as digest_of_files
    from hbench.data.folds import (
        balanced_folds as balanced_folds,
        fold_names as fold_names,
        linked_blocks as linked_blocks,
        side as side,
        with_folds as with_folds,
    )
    from hbench.data.location import is_prepared as is_prepared
    from hbench.data.store import TaskData as TaskData, load_key as load_key
    from hbench.data.transfer import TIMEOUT_SECONDS as TIMEOUT_SECONDS, cause_of as cause_of
    from hbench.data.upstream import (
        Upstream as Upstream,
        fetch as fetch,
        http_session as http_session,
        on_github as on_github,
    )
    from hbench.formats.audio import decode_audio as decode_audio, encode_wav as encode_wav
    from hbench.formats.images import decode_image as decode_image, encode_png as encode_png
    from hbench.formats.rendering import Format as Format, Table as Table
    from hbench.formats.tables import ROW as ROW, read_table as read_table
    from hbench.formats.video import (
        frame_rate as frame_rate,
        frames_at as frames_at,
        numbered_frames as numbered_frames,
        peak_frame as peak_frame,
    )
    from hbench.kinds import all_kinds as all_kinds, find_kind as find_kind, load_task_data as load_task_data
    from hbench.kinds.confusion_plot import row_shares as row_shares
    from hbench.kinds.confusions import ClassProtocol as ClassProtocol
    from hbench.kinds.eeg.analysis import agreement as agreement, confusions as confusions, contrasts as contrasts
    from hbench.kinds.eeg.analysis.study import Labels as Labels, Study as Study
    from hbench.kinds.eeg.analysis.summaries import (
        mean_estimate as mean_estimate,
        mean_text as mean_text,
        p_text as p_text,
    )
    from hbench.kinds.eeg.protocol import CrossSubject as CrossSubject
    from hbench.kinds.eeg.ring import subject_file as subject_file
    from hbench.kinds.eeg.subjects import Subjects as Subjects
    from hbench.kinds.encoding import unit_length as unit_length
    from hbench.kinds.kind import Kind as Kind
    from hbench.kinds.protocol import Assignment as Assignment, Outcome as Outcome, Protocol as Protocol
    from hbench.kinds.retrieval.duplicates import find_copies as find_copies
    from hbench.kinds.retrieval.in_batch import BATCH_PAIRS as BATCH_PAIRS, IN_BATCH as IN_BATCH
    from hbench.kinds.retrieval.key import normalised as normalised, with_documents as with_documents
    from hbench.kinds.retrieval.protocol import RetrievalProtocol as RetrievalProtocol
    from hbench.kinds.scoring import score_predictions as score_predictions, with_notes as with_notes
    from hbench.kinds.section import Section as Section, save_tables as save_tables
    from hbench.kinds.touch.protocol import TouchClassification as TouchClassification
    from hbench.metrics.catalog import find_metric as find_metric
    from hbench.metrics.classification import CountMetric as CountMetric
    from hbench.metrics.intervals import (
        ROUNDING as ROUNDING,
        confusion_matrix as confusion_matrix,
        guessing_level as guessing_level,
        jackknife as jackknife,
        unit_values as unit_values,
    )
    from hbench.metrics.metric import Metric as Metric
    from hbench.metrics.paired import ALPHA as ALPHA
    from hbench.metrics.ranking import CUTOFF as CUTOFF, RankMetric as RankMetric, Ranks as Ranks
    from hbench.own.loading import find_task as find_task
    from hbench.reports.finished import finished_task as finished_task
    from hbench.runs.evaluation import has_finished as has_finished
    from hbench.runs.naming import setting_texts as setting_texts
    from hbench.runs.score_tables import task_remarks as task_remarks
    from hbench.runs.workers import Workers as Workers
    from hbench.submissions.format import Entry as Entry, Submission as Submission
    from hbench.submissions.reading import read_submissions as read_submissions
    from hbench.submissions.report import Report as Report, Status as Status, read_report as read_report
    from hbench.submissions.standings import Division as Division, Standing as Standing, standings as standings
else:
    __all__, __getattr__ = lazy_names(__file__)
    __dir__ = __all__.copy
