"""What happened in a run, what it means, and the file that stores it."""
