"""Directing the generator: what an animator asks for, and the work that makes a take meet it exactly."""
