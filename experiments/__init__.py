"""Tracked experiments. Run one as `python -m experiments.NAME with key=value`."""
