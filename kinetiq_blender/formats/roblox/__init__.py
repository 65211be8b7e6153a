"""KeyframeSequences for Roblox."""
