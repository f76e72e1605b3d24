"""Keeping stories supplied from their sources, and following what becomes of the posts."""
