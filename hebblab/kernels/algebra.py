"""Products and updates of vectors and matrices."""
