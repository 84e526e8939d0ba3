"""Finding and moving the prototype nearest to a pattern."""
