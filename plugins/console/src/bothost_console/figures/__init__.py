"""The overview: counts taken from the stored events, and kept in an index of their own."""
