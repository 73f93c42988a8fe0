"""The analysis of the stimulus against self-report paper, for any EEG run."""
