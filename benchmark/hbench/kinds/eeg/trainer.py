"""An EEG model, fitted on all trials of one task."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain

import numpy as np
import polars as pl

from hbench._util.documents import to_json
from hbench._util.errors import some_of
from hbench._util.progress import say
from hbench.kinds.eeg import scales
from hbench.kinds.eeg.decoding import fit
from hbench.kinds.eeg.flat import Flattened
from hbench.kinds.eeg.ring import Trials
from hbench.kinds.eeg.subjects import Subjects, Training
from hbench.kinds.protocol import Protocol
from hbench.kinds.trainer import Trainer, respelled
from hbench.models.guard import Guarded

SIDES = ("source", "target")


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
        if self.source is self.target:
            return None
        return self._other_inputs() or self._other_window() or self._other_units()

    def shared_ids(self) -> set[str]:
        from hbench.kinds.eeg.duplicates import find_copies
        from hbench.kinds.eeg.shared_trials import nearly_equal, outlines

        source = self._both[0].table
        ids = {(f"source/{subject}", at): name for name, subject, at in source["id", "subject", "position"].rows()}
        copies = find_copies(chain(self._trials("target"), self._trials("source")))
        equal = {ids[one.repeat] for one in copies if one.is_proof and one.repeat in ids and one.original not in ids}
        rows = (np.concatenate([outlines(trials) for _, trials in self._trials(side)]) for side in SIDES)
        return equal | set(source["id"].filter(nearly_equal(*rows)))

    def _trials(self, side: str) -> Iterator[tuple[str, Trials]]:
        """Of each subject, with the target's inputs."""
        subjects = self._both[SIDES.index(side)]
        for name in subjects.table["subject"].unique(maintain_order=True):
            trials = subjects.trials(name)
            yield f"{side}/{name}", self._as_in_target(trials) if side == "source" else trials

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

    def _other_window(self) -> str | None:
        """Their rate and length are equal."""
        source, target = (data.key.manifest.name for data in (self.source, self.target))
        if self.target.key.manifest.inputs != "waveforms":
            return None
        starts = [one.details["tmin"] for one in self._both if "tmin" in one.details]
        if len(starts) < 2 or not (rate := self._both[1].details.get("sfreq")):
            say(f"{source} and {target} do not both state when a trial begins, so their windows could not be compared.")
            return None
        if abs(starts[0] - starts[1]) * rate < 1:
            return None
        length = self._both[1].trials_at([0]).shape[-1] / rate
        theirs, ours = (f"{round(start, 4) + 0:g} to {round(start + length, 4):g} s" for start in starts)
        return f"The trials of {source} run from {theirs}, and those of {target} from {ours}. Cut both with one window."

    def _other_units(self) -> str | None:
        source, target = (data.key.manifest for data in (self.source, self.target))
        if source.choices.get("any_scale") or target.choices.get("any_scale"):
            return None
        names = [f"`{name}`" for name in self._both[1].details["ch_names"]]
        theirs, ours = (np.array([scales.input_sizes(trials) for _, trials in self._trials(side)]) for side in SIDES)
        odd = (
            f"{names[column]} is about {one:.3g} in {source.name}, and {other:.3g} in {target.name}"
            for column, one, other in scales.in_other_units(theirs, ours)
        )
        if evidence := some_of(odd, 3):
            return (
                f"The tasks seem to be in different units: {evidence}. Save both in one unit. If the difference is "
                'real, set scales = "allow" in the task.toml of either.'
            )
        return None
