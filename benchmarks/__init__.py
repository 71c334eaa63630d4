"""Measurements of speed, beside their baselines. They run from a checkout."""
