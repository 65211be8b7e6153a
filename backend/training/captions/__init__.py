"""Captions for training windows, from the corpus's labels and from what the body does."""
