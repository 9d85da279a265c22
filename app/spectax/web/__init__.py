"""The API, the pages, access and limits."""
