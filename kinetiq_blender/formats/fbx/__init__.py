"""FBX: written here, and read from the plain arrays that a host's own parser gives."""
