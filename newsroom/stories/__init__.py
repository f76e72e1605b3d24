"""Making, finding, changing and deleting stories."""
