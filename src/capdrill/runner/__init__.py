"""The runner takes a request to its matrix. CONTRIBUTING.md follows one drill through it."""
