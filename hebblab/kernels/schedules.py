"""How a rate or a radius falls over a run."""
