"""Skinned surfaces, characters and the mannequin."""
