"""What is this picture, and how good? Knows nothing of stories, networks or people."""
