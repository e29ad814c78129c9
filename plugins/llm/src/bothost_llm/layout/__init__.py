"""Read `llms`, agents and tasks into a bot. These modules are loaded for every bot."""
