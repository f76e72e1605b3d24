"""From stacks to the entries that galleries show."""
