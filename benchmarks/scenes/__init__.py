"""Characters among furniture, measured in Blender."""
