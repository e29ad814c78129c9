"""A running bot: its conversations, the turn loop and the timers."""
