"""The kinds of action that a dialogue is made of."""
