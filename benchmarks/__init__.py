"""Timings of hebblab beside other tools. Every figure is a ratio, measured in one run."""
