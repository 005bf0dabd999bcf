"""`capdrill exec`: a command of the user's in the sandbox, with agents and the scripted model."""
