"""The index of one knowledge base: how it is kept, updated and searched."""
