"""The contrastive framework of HapticCap (Hu, Hershcovich and Seifi, 2025). Importing it needs no torch."""

from hbench_baselines.retrieval.framework.model import HapticCapFramework

__all__ = ["HapticCapFramework"]
