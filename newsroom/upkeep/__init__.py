"""Running the site: removing what is no longer wanted, checking what is kept, and telling how it goes."""
