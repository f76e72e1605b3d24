"""One module a network or file format, each yielding the same plain post record."""
