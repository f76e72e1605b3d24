class Refusal(Exception):
    """Something that cannot be done, with the cause in a sentence meant for the user."""
