"""Training a style: a low-rank adapter on a finished model."""
