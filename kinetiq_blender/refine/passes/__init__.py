"""The refinement passes that need only the skeleton."""
