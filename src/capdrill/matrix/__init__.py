"""What is done with results: they are written, selected from, compared, merged and gated."""
