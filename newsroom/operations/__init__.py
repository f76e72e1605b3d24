"""Running the site: its processes, its status and its failures."""
