"""Many jobs at once: child processes, a record of what is done, and a report."""
