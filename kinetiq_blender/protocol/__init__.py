"""MMCP messages and the client."""
