"""AnimationClips for Unity: generic, and humanoid."""
