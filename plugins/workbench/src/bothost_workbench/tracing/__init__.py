"""Record what a model's parts do in a turn, and show the turn as a card."""
