"""What the full-body solvers can be asked for."""
