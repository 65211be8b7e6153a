"""Reading, baking and editing actions."""
