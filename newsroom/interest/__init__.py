"""Reader interest: publishers' analytics in, estimates in the gallery out."""
