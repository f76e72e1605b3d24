MAX_TEXT = 20_000


def clean_text(text: str) -> str:
    """Text that every database accepts: no NUL, and no half of a surrogate pair."""
    text = text[:MAX_TEXT].replace("\0", "")
    return text if text.isascii() else text.encode(errors="replace").decode()
