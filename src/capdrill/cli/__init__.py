"""Layer 7: the command line. One module for each command."""
