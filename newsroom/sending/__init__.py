"""Sending pictures to other systems, and alerts to a chat."""
