"""Rasa's command lines, run by bothost's commands."""
