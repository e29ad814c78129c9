"""What the owner of a bot can do over HTTP."""
