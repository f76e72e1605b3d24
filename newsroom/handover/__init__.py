"""What one shift leaves for the next: a pinned note, what is waiting, and the log."""
