"""The handlers of the node types."""
