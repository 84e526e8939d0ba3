"""Training a run, with no database and no queue."""
