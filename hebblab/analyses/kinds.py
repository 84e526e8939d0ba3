"""The function that does each kind of analysis."""

from hebblab.analyses import experiments, probes, replays
from hebblab.analyses.orders import Kind

KINDS: dict[str, Kind] = {
    probes.KIND: probes.probe,
    replays.KIND: replays.replay,
    experiments.KIND: experiments.experiment,
}
