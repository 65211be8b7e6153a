"""Choosing styles, and finding their files. The backend applies them."""
