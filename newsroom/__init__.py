"""The site and the desk: stories, posts, the gallery, export and the API."""
