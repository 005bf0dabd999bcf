"""`record` and `restore-check`: a real session, and whether it is safe to resume."""
