"""The kinds of queued work other than training. `kinds.py` lists them."""
