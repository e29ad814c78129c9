"""The component graph: the recipe that wires it, training, and the model archive."""
