"""Everything, to and from one archive."""
