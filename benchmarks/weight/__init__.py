"""Flight, balance and overlap."""
