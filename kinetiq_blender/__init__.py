"""The Kinetiq engine: motion, rigs, refinement and formats, on numpy alone."""
