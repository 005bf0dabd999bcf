"""Layer 2: pure functions that read a value or a verdict from what was recorded."""
