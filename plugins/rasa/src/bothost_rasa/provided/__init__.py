"""The `rasa.*` names that a project's own code imports. `finder` says which module has which."""
