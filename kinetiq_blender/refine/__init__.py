"""Passes that clean a clip, and the pipeline that orders them."""
