"""Two characters from one prompt: staging them, and making their takes meet."""
