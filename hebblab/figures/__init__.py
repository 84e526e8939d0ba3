"""The figures of one run, as Vega-Lite specs."""
