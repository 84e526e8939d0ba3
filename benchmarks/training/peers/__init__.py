"""The peers, by library. Each imports its library only when it is prepared."""

from . import artlib, by_hand_jax, by_hand_numpy, fann, pytorch, scikit_learn, specialists
from .entries import PEERS, Peer

__all__ = [
    "PEERS",
    "Peer",
    "artlib",
    "by_hand_jax",
    "by_hand_numpy",
    "fann",
    "pytorch",
    "scikit_learn",
    "specialists",
]
