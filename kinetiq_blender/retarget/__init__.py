"""Moving a clip from one skeleton to another."""
