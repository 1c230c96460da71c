"""Results as JSON, tables, pictures and HTML."""
