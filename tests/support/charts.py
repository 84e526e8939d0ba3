"""Reading the numbers out of a figure's spec."""

import numpy as np


def tables(spec):
    """Every table of data in a spec, in order."""
    if isinstance(spec, dict) and "values" in spec.get("data", ()):
        yield spec["data"]["values"]
    parts = spec.values() if isinstance(spec, dict) else spec if isinstance(spec, list) else ()
    for part in parts:
        if not (isinstance(part, dict) and "values" in part):
            yield from tables(part)


def columns(spec, *fields, index=0):
    """These columns of the first table that has them all, or of a later one."""
    found = [rows for rows in tables(spec) if rows and {*fields} <= rows[0].keys()][index]
    return [np.array([row[field] for row in found]) for field in fields]


def images(spec):
    """The arrays in a figure of pictures."""
    which, x, y, values = columns(spec, "picture", "x", "y", "v")
    parts = [which == k for k in range(which.max() + 1)]
    return [values[at].reshape(len({*y[at]}), len({*x[at]})) for at in parts]
