"""A target across its published versions: `track` keeps a store, `bisect` finds a change."""
