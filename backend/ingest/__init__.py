"""From a folder of motion files to clips that a model can learn from, and corpora of them. Needs no torch."""
