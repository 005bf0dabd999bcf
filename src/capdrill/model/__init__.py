"""The scripted model: its dialects, its server and its script."""
