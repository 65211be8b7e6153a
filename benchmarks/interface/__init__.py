"""The add-on in a real Blender, from the installed zip."""
