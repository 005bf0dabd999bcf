"""Plans a run, drives pytest and gathers what was observed."""
