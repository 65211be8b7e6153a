"""Fingers, wrists and what they hold."""
