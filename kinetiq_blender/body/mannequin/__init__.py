"""The default character, and its surface fitted to other skeletons."""
