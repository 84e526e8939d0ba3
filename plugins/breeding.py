"""Genomes, and how a generation makes the next. It knows no kind of network."""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Field, Floats, Params, State


class BreedingParams(Params):
    population: int = Field(60, ge=2, le=10_000)
    """The networks in a generation."""
    founders: int | None = Field(None, ge=2, le=100_000)
    """The first generation is the best of this many random networks: by default, `population`."""
    mutations: float | None = Field(None, ge=1, le=1e9)
    """The mean number of a child's genes that mutate. It has one at least."""
    mutation_size: float = Field(0.3, gt=0, le=1000)
    """The largest deviation of a mutation, as a share of the gene's usual range."""
    crossover: float = Field(0.5, ge=0, le=1)
    """The share of children that take each gene from either of two parents."""
    evolve: list[str] | None = Field(None, min_length=1, max_length=202)
    """The arrays that mutate. By default, all of them."""


class Bounds(NamedTuple):
    """For each gene: what a mutation cannot take it beyond, and the unit of a mutation's size."""

    low: Floats
    high: Floats
    scale: Floats


def places(shapes: Mapping[str, tuple[int, ...]]) -> dict[str, NDArray[np.int64]]:
    """Where each number of each array lies in a genome."""
    found, first = {}, 0
    for name, shape in shapes.items():
        found[name] = first + np.arange(prod(shape)).reshape(shape)
        first += prod(shape)
    return found


def genome(state: State, names: Mapping[str, object]) -> Floats:
    """These arrays, end to end."""
    return np.concatenate([state[name].ravel() for name in names])


def children(
    parents: Floats, count: int, p: BreedingParams, bounds: Bounds, rng: np.random.Generator
) -> Floats:
    """One child for each parent in turn."""
    born = parents[np.arange(count) % len(parents)]
    if crossed := round(p.crossover * count):
        which, mates = rng.permutation(count)[:crossed], rng.integers(len(parents), size=crossed)
        taken = rng.random((crossed, born.shape[1]), np.float32) < 0.5
        born[which] = np.where(taken, parents[mates], born[which])
    if not len(free := np.flatnonzero(bounds.scale)):
        return born
    further = rng.integers(count, size=round(count * (min(p.mutations or 1, len(free)) - 1)))
    child = np.concatenate([np.arange(count), further])
    gene = free[rng.integers(len(free), size=len(child))]
    # Bold children explore and timid ones refine, so the size needs no schedule.
    sizes = p.mutation_size * 30.0 ** -rng.random(count)
    old = born[child, gene]
    new = old + sizes[child] * bounds.scale[gene] * rng.standard_normal(len(child))
    # A gene that was typed in beyond its bounds may stay there.
    born[child, gene] = new.clip(
        np.minimum(old, bounds.low[gene]), np.maximum(old, bounds.high[gene])
    )
    return born
