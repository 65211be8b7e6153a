"""The solver for goals that compete over the whole body, the goals, and the kinematics that they share."""
