"""The component graph: its nodes, the recipe that wires them, training, and the model archive."""
