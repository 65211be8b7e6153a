"""Training the generator. Needs the train extra."""
