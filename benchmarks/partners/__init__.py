"""Two characters from one prompt."""
