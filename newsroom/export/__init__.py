"""Credited files, one at a time or in a ZIP."""
