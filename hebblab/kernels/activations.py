"""Transfer functions and their derivatives."""
