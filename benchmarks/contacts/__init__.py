"""The mesh-aware stage: crossing surfaces, kept contacts, cleanliness and cost, on every sample character."""
