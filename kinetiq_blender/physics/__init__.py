"""Weight: masses, flight, balance and spring motion."""
