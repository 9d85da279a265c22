"""A comparison as a figure, an image, CSV or text."""
