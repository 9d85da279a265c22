"""One reader a tool: text in, model out."""
