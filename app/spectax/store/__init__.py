"""Tables, ingest, queries and export: all the SQL."""
