"""The sidebar, its properties, the preferences and the viewport overlays."""
