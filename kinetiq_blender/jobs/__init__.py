"""Work in other processes, and work in steps that an interface can interleave."""
