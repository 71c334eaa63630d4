"""Cores: the networks that read an episode."""
