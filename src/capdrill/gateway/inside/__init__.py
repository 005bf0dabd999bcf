"""Scripts that run in the sandbox, with only the standard library."""
