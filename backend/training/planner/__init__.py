"""Training the tagger that reads prompts. `python -m kinetiq_backend.training.planner` rebuilds its weights."""
