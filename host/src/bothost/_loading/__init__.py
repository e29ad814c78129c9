"""Find the plugins, read a project with their layouts, and build its parts."""
