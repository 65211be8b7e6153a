"""Training the tagger that reads prompts. `python -m backend.training.planner` rebuilds its weights."""
