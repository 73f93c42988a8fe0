"""The Hugging Face Hub: frozen splits, the scorer for `evaluate`, and model cards."""

from pathlib import Path

METRIC = str(Path(__file__).with_name("hbench_metric.py"))
"""What `evaluate.load` takes."""
