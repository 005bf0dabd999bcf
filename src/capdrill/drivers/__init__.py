"""Layer 5: one Session interface over every surface, so that each drill is written once."""
