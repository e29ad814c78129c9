"""`bothost test`: test stories, conversation tests and NLU tests."""
