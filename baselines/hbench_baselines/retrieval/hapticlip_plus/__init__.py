"""hapticlip with more views of signals and of captions. Importing it needs no torch."""

from hbench_baselines.retrieval.hapticlip_plus.model import HapticlipPlus

__all__ = ["HapticlipPlus"]
