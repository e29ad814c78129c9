"""What a chat model does for flows: commands and small talk."""
