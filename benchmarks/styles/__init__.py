"""Whether styles show, and what they cost."""
