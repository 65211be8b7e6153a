"""Edits to finished motion: loops, blends, mirroring, root motion and key reduction."""
