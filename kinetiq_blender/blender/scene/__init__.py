"""The scene around a character: transforms, the timeline, the floor and cues."""
