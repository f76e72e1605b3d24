"""Finding pictures in a story, and what editors decide about them."""
