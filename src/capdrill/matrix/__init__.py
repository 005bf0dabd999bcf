"""What is done with matrices: diff, gate, merge and history."""
