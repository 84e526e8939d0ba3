"""The database: its tables and every transaction."""
