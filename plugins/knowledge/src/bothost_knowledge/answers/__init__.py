"""How knowledge takes part in a dialogue."""
