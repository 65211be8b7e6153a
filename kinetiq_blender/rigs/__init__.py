"""Humanoid roles, and how a rig's bones are matched to them."""
