"""Text to motion at run time, without torch."""
