"""The prompt-following test: sentences kept out of training, each with a kinematic test."""
