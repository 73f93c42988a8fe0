"""Our own retrieval model. Importing it needs no torch."""

from hbench_baselines.retrieval.hapticlip.model import Hapticlip

__all__ = ["Hapticlip"]
