"""Campaigns, votes, graded truth and retraining."""
