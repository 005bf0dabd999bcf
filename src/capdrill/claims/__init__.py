"""What people say that agents can do: its readers, its verdicts, and `sync`."""
