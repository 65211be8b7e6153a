"""Retrieval precision and FID on the test split."""
