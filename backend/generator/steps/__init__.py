"""From the steps of a plan to motion that shows them: what the model is told, and how its draws are checked."""
