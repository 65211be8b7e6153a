"""NVIDIA's Kimodo as the server's motion source, where the user has installed it."""
