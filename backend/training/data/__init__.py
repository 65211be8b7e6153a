"""From corpora to batches of captioned windows."""
