"""Compiled primitives that rules share. Plugins reach them through `hebblab.plugin`."""
