"""Layer 2: readers of the files that people write."""
