"""The Flask service: the JSON API, and the commands that start and administer a lab."""
