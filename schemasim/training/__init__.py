"""Compiled training through a curriculum, with evaluation and checkpoints."""
