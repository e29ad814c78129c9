"""Say what to do about a channel that a Rasa project names and no plugin offers."""
