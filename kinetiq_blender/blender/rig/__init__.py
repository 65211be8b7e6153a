"""Armatures, their control rigs and their skinned meshes."""
