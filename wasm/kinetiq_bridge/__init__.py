"""The web editor's way into the engine. It turns the page's JSON into the engine's types, and results into arrays."""
