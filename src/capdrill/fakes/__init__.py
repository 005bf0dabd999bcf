"""The fake agents: their engine, and their installer."""
