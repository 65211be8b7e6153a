"""The MMCP server."""
