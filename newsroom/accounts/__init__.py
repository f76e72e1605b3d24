"""Users, their roles and tokens, and who may open what."""
