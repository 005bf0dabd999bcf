"""Layer 7: plans a run, drives pytest and gathers what was observed."""
