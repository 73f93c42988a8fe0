"""What `probe:MODEL` gives a kind to build on: the encoder, whose features are computed once, and a head's base."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self

import numpy as np

from hbench._util.errors import HbenchError
from hbench.kinds.encoding import Encoders, Vectors
from hbench.models.guard import Guarded


class FrozenEncoder:
    """One for all folds, tracks and seeds. It is never trained, and sees no label and no text."""

    def __init__(self, model: Guarded, method: str) -> None:
        self.model, self.method = model, method
        self._encoders, self._rows = Encoders(model, standardised=True), dict[Hashable, Vectors]()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenEncoder, (self.model, self.method)

    @property
    def transductive(self) -> bool:
        return self._encoders.transductive

    def features(
        self, keys: Sequence[Hashable], item: Callable[[int], Any], batch: int, pack: Callable[[list[Any]], Any] = list
    ) -> Vectors:
        """A row for each key, which stands for the content of `item(place)`. Only new items are loaded and encoded.

        `pack` makes the method's argument of a batch of items.
        """
        encoders, rows = self._encoders, self._rows
        new = list({key: place for place, key in enumerate(keys) if key not in rows}.values())
        batches = [new[start : start + batch] for start in range(0, len(new), batch)]
        loaded = ((["an item"] * len(places), list(map(item, places))) for places in batches)
        if batches:
            for places, vectors in zip(
                batches, encoders.features(self.method, loaded, len(batches), pack), strict=True
            ):
                rows.update(zip((keys[place] for place in places), vectors, strict=True))
        return np.array([rows[key] for key in keys])


class Head:
    """A model of its kind's contract, made anew for each fold. It says of itself what its encoder says."""

    def __init__(self, encoder: FrozenEncoder) -> None:
        self.encoder = encoder
        self.transductive = bool(encoder.model.attribute("transductive", False))
        self.parameters = encoder.model.attribute("parameters")
        self.note = encoder.model.attribute("note")

    def features(
        self, keys: Sequence[Hashable], item: Callable[[int], Any], batch: int, pack: Callable[[list[Any]], Any] = list
    ) -> Vectors:
        try:
            found = self.encoder.features(keys, item, batch, pack)
        except HbenchError as error:
            if self.encoder.model.has("fit"):
                error.add_note("probe: never calls the model's own fit. If it needs that, evaluate it without probe:.")
            raise
        self.transductive = self.encoder.transductive
        return found
