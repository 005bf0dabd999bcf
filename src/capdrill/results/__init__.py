"""Layer 3: the matrix and what is decided from it. No pytest, no processes."""
