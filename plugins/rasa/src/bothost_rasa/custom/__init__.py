"""Run the channels and components that a project has written for Rasa."""
