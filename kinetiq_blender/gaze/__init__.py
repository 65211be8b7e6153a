"""Where a character looks: at a target, or by default where it is going."""
