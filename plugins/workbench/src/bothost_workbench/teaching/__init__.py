"""Step through a conversation, correct the bot, and save what it should learn."""
