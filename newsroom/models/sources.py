"""Where a story listens."""
