"""Rasa's HTTP API."""
