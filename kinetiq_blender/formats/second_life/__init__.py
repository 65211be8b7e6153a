"""Animations for Second Life: BVH for its uploader, and its native format."""
