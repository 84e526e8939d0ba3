"""The Celery worker: claim a run, train it, record it."""
