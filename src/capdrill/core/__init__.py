"""Layer 1: the vocabulary and the history. Frozen records, no I/O."""
