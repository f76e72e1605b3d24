"""Removing the stored files that nothing needs, and checking the rest."""
