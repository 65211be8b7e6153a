"""What lasts while Blender runs: child processes, styles, the studio's settings and diagnostics."""
