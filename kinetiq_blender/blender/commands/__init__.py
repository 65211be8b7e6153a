"""Each reads the scene, calls the pipeline, and writes an action."""
