"""What is saved on an action."""
