"""Run past conversations through the bot as it is now, and report what differs."""
