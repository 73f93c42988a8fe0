"""An EEG model, fitted on all trials of one task."""

from collections.abc import Collection, Sequence
from functools import cached_property, partial

import numpy as np
import polars as pl

from hbench._util.documents import to_json
from hbench._util.errors import some_of
from hbench.kinds.eeg.decoding import fit
from hbench.kinds.eeg.flat import Flattened
from hbench.kinds.eeg.ring import Trials
from hbench.kinds.eeg.subjects import Subjects, Training
from hbench.kinds.protocol import Protocol
from hbench.kinds.trainer import Trainer, respelled
from hbench.models.guard import Guarded


class EegTrainer(Trainer):
    @cached_property
    def _both(self) -> tuple[Subjects, Subjects]:
        return Subjects(self.source), Subjects(self.target)

    def misfit(self, model: Guarded, protocols: Sequence[Protocol]) -> str | None:
        for protocol in protocols:
            if protocol.track not in self.target.key.manifest.tracks:
                return f"{protocol.track.name} trains on the tested task itself. Leave that track, or --train-on, out."
            if reason := self._other_classes(protocol.track):
                return reason
        return None if self.source is self.target else self._other_inputs()

    def shared_ids(self) -> set[str]:
        from hbench.kinds.eeg.duplicates import find_copies

        source, target = self._both
        names = [subjects.table["subject"].unique(maintain_order=True) for subjects in self._both]
        tested = ((f"target/{name}", target.trials(name)) for name in names[1])
        trained = ((f"source/{name}", self._as_in_target(source.trials(name))) for name in names[0])
        ids = {
            (f"source/{subject}", at): name for name, subject, at in source.table["id", "subject", "position"].rows()
        }
        copies = find_copies(subject for side in (tested, trained) for subject in side)
        return {ids[copy.repeat] for copy in copies if copy.repeat in ids and copy.original not in ids}

    def fit(self, model: Guarded, protocol: Protocol, left_out: Collection[str]) -> None:
        (source, target), track = self._both, protocol.track
        rows = np.flatnonzero(~source.table["id"].is_in(list(left_out)).to_numpy())
        labels = respelled(source.table[rows], track).cast(pl.Enum(track.classes)).to_physical().to_numpy()
        training = Training(
            X=self._as_in_target(source.trials_at(rows)),
            y=labels.astype(np.int64),
            groups=source.groups[rows],
            sfreq=target.details.get("sfreq"),
            ch_names=target.details.get("ch_names"),
        )
        fit([model], [training])

    def to_keep(self, model: Guarded) -> object:
        """A pipeline that got waveforms flattened goes on taking them as they are."""
        if not (isinstance(model, Flattened) and self.source.key.manifest.inputs == "waveforms"):
            return model.inner
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        flatten = partial(np.reshape, shape=(-1, self._both[0].trials_at([0]).size))
        return make_pipeline(FunctionTransformer(flatten), model.inner)

    def _as_in_target(self, trials: Trials) -> Trials:
        theirs, ours = (subjects.details.get("ch_names") for subjects in self._both)
        return trials if theirs == ours or not (theirs and ours) else trials[:, [theirs.index(name) for name in ours]]

    def _other_inputs(self) -> str | None:
        source, target = (data.key.manifest for data in (self.source, self.target))
        shapes = [
            f"{one.trials_at([0]).shape[-1]} samples at {one.details.get('sfreq') or 'unstated'} Hz"
            if manifest.inputs == "waveforms"
            else "features"
            for one, manifest in zip(self._both, (source, target), strict=True)
        ]
        if shapes[0] != shapes[1]:
            return (
                f"A trial of {source.name} has {shapes[0]}, and one of {target.name} has {shapes[1]}. Make them alike."
            )
        what = "channels" if target.inputs == "waveforms" else "features"
        theirs, ours = (subjects.details.get("ch_names") for subjects in self._both)
        if not (theirs and ours):
            return f"{(target if theirs else source).name} has no `ch_names` to match its {what} by. Add them."
        if lacking := [name for name in ours if name not in theirs]:
            common = [name for name in ours if name in theirs]
            remedy = f"To use the others, put this in its task.toml: {what} = {to_json(common, 0)}"
            return f"{source.name} lacks these {what} of {target.name}: {some_of(lacking)}. " + (
                remedy if common else "Give them the same names."
            )
        return None
