"""A touch model, fitted on all descriptions of one task, or on all its labels."""

from collections.abc import Collection, Sequence

from hbench._util.shuffling import opaque
from hbench.core.manifest import Track
from hbench.data.folds import linked_blocks
from hbench.kinds.protocol import Protocol
from hbench.kinds.touch.images import pairs_of, read_image
from hbench.kinds.touch.protocol import TouchClassification
from hbench.kinds.trainer import Trainer, respelled
from hbench.models.guard import Guarded


class TouchTrainer(Trainer):
    def misfit(self, model: Guarded, protocols: Sequence[Protocol]) -> str | None:
        """A model that learns from descriptions meets the target's classes only as prompts, so those may differ."""
        if model.has("fit_labels"):
            tracks = (track for protocol in protocols for track in self._tracks(protocol))
            return next(filter(None, map(self._other_classes, tracks)), None)
        if model.has("fit") and "text" not in self.source.key.table.columns:
            return (
                f"{self.source.key.manifest.name} has no descriptions to train on. Give it some with `text`, or "
                "train on its labels with probe:MODEL."
            )
        return super().misfit(model, protocols)

    def shared_ids(self) -> set[str]:
        from hbench.kinds.touch.duplicates import find_copies

        sides = {"source": self.source, "target": self.target}
        rows = {side: data.key.table.select("id", "group").rows() for side, data in sides.items()}
        media = {side: data.open_media() for side, data in sides.items()}
        groups = {f"{side}/{name}": f"{side}/{group}" for side in sides for name, group in rows[side]}
        stored = ((side, name) for side in sides for name in media[side].index["id"] if f"{side}/{name}" in groups)
        images = ((f"{side}/{name}", read_image(media[side], name)) for side, name in stored)
        blocks = linked_blocks(list(groups), [copy[:2] for copy in find_copies(images, groups)]).values()
        shared = {name for block in blocks if block[-1].startswith("target/") for name in block}
        # The search lists one of a group's equal files.
        digests = {name: digest for name, (_, digest) in media["source"].rates_and_digests.items()}
        contents = {digests[name] for name, _ in rows["source"] if f"source/{name}" in shared}
        return {name for name, _ in rows["source"] if digests[name] in contents}

    def fit(self, model: Guarded, protocol: Protocol, left_out: Collection[str]) -> None:
        media = self.source.open_media()
        if not model.has("fit_labels"):
            model.call("fit", *(pairs_of(media, rows) for rows in self._sides(left_out)))
            return
        tracks = self._tracks(protocol)
        rows = self._rows(left_out).drop_nulls([track.name for track in tracks])
        labels = {track.name: respelled(rows, track).to_list() for track in tracks}
        images = [read_image(media, name) for name in rows["id"]]
        model.call("fit_labels", images, labels, [opaque("unit", group) for group in rows["group"]])

    def _tracks(self, protocol: Protocol) -> list[Track]:
        """Those that train together are the ones that the same images of the source have."""
        theirs = {track.name: track for track in self.source.key.manifest.tracks}
        if protocol.track.name not in theirs:
            return [protocol.track]
        together = {
            t.name for t in TouchClassification(theirs[protocol.track.name]).companions(self.source.key, "supervised")
        }
        alike = (t for t in self.target.key.manifest.tracks if t.name in together and not self._other_classes(t))
        return list({track.name: track for track in (*alike, protocol.track)}.values())
