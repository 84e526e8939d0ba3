"""From files to tables to encoded patterns."""
