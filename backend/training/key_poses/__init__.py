"""Recordings of the actions that no capture shows, from the generator's key poses and from game clips."""
