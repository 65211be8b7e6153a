"""The meshes around a character: their names, queries on their surfaces, and paths among them."""
