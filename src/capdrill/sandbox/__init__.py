"""Isolation, and the processes inside it. All of them write to one journal."""
