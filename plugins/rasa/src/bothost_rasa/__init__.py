"""What exists only to stand in for Rasa."""
