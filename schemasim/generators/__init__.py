"""Worlds that generate episodes from a YAML description."""
