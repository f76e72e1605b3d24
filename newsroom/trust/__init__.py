"""Where a picture came from, whether it is true, and whether it may be used."""
