"""`probe:MODEL` as the evaluator knows it: each fresh model is a new head on the one frozen encoder."""

from functools import cached_property

from hbench.kinds import find_kind
from hbench.kinds.frozen import FrozenEncoder
from hbench.models.guard import Guarded
from hbench.models.model import Model, NewFolder


class ProbedModel(Model):
    frozen = True

    def users_part(self, kind: str) -> Guarded:
        """The encoder by itself."""
        if (identity := id(self._part(kind))) not in self._encoders:
            with self._being_loaded():
                self._encoders[identity] = super()._build(kind, 0, self._scratch_folder)
        return self._encoders[identity]

    def specimen(self, kind: str) -> Guarded:
        return self._build(kind, 0, self._scratch_folder)

    def _build(self, kind: str, seed: int, new_folder: NewFolder) -> Guarded:
        found = find_kind(kind)
        if kind not in self._frozen:
            self._frozen[kind] = FrozenEncoder(self.users_part(kind), found.probes)
        return Guarded(found.probed(self._frozen[kind]))

    @cached_property
    def _encoders(self) -> dict[int, Guarded]:
        return {}

    @cached_property
    def _frozen(self) -> dict[str, FrozenEncoder]:
        return {}
