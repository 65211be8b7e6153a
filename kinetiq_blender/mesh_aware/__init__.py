"""The mesh-aware stage: contacts survive, and limbs stay outside the body."""
