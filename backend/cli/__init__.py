"""The kinetiq command."""
