"""Stills from a video. Only `decoder` is for callers: the rest runs in the process that it starts."""
