"""From a plan that names objects to timed moves for the model, and a take that fits those objects."""
