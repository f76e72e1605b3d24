"""Fitting a model to votes on top of the starter, and measuring it on pictures that it has not seen."""
