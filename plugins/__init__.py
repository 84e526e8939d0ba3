"""The built-in learning rules, one to a module."""
