"""Hand shapes and Hold."""
