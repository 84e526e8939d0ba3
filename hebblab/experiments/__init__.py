"""The classic experiments: what one is, how it is conducted, and its report."""
