"""What the whole-body solvers can be asked for."""
