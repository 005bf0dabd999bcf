"""Layer 7: views of a matrix."""
