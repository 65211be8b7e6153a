"""The mesh-aware stage's goals: contacts, collisions, the ground and motion energy."""
