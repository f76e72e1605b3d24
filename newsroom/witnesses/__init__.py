"""Asking witnesses and readers for pictures and permission, on pages that need no account."""
