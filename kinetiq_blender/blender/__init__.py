"""Armatures, meshes and actions to and from the engine. The only engine code that imports bpy."""
