"""Taking pictures, folders, ZIPs and post files into a story."""
