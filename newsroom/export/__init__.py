"""Captioned, cropped and credited files, one at a time or in a ZIP."""
