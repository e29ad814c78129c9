"""What components and policies have in common as nodes of the component graph."""
