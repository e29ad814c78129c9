"""The policy that generalises from stories. It stands in for Rasa's TEDPolicy."""
