"""The server of the web editor: its site, a backend, and what Blender hands over."""
