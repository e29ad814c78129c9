"""The engines that run code nodes, with no files, network or environment."""
