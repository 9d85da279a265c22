"""The JSON routes. Each parses, calls and answers."""
