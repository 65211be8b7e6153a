"""Teaching the interpreter to read prompts. It needs text alone, so it sees far more wordings than the model can."""
