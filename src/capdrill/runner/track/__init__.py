"""Brings a store up to date from the registry."""
