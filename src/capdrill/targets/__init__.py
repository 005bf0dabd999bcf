"""Target files, which say how to install, configure and start an agent."""
