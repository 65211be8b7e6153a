"""A generation request, its constraints, and the stages that make a take meet them exactly."""
