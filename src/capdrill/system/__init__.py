"""Layer 4: installs, sandboxes, processes and servers. All of it writes to one history."""
