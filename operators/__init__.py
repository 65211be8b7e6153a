"""Thin operators over the engine, one topic a file."""
