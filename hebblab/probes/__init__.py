"""Probes: experiments on a trained network, with no database in them."""
