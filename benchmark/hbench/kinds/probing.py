"""`probe:MODEL` as the evaluator knows it: each fresh model is a new head on the one frozen encoder."""

from collections.abc import Iterable
from functools import cached_property

from hbench.kinds import find_kind
from hbench.kinds.frozen import FrozenEncoder
from hbench.models.guard import Guarded
from hbench.models.model import Model


class ProbedModel(Model):
    frozen = True

    def roots(self, kinds: Iterable[str]) -> dict[str, object]:
        """The encoder is shown no label, so what it keeps in memory is harmless. Its files are still watched."""
        return dict.fromkeys(super().roots(kinds))

    def bare(self, kind: str) -> Guarded:
        """The encoder by itself."""
        if (identity := id(self._part(kind))) not in self._bare:
            with self.loading.recording():
                self._bare[identity] = super()._build(kind, seed=0)
        return self._bare[identity]

    def specimen(self, kind: str) -> Guarded:
        return self._build(kind, seed=0)

    def _build(self, kind: str, seed: int) -> Guarded:
        found = find_kind(kind)
        if kind not in self._frozen:
            self._frozen[kind] = FrozenEncoder(self.bare(kind), found.probes)
        return Guarded(found.probed(self._frozen[kind]))

    @cached_property
    def _bare(self) -> dict[int, Guarded]:
        return {}

    @cached_property
    def _frozen(self) -> dict[str, FrozenEncoder]:
        return {}
