"""Past conversations: where they are read from, what their turns are, and their import."""
