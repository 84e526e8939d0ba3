"""Which inputs matter: how much the score suffers when each one in turn is spoilt."""

from functools import cache
from itertools import accumulate, pairwise
from math import prod

from hebblab.errors import TooLarge
from hebblab.figures.scene import legible
from hebblab.journal import Journal
from hebblab.plugin import Floats
from hebblab.probes.findings import Finding, spread
from hebblab.probes.scoring import HIGHER_IS_BETTER, Scorer
from hebblab.probes.settings import Inputs
from hebblab.probes.specimen import Specimen

MOST_TRIALS = 1_000_000


def lacks(specimen: Specimen) -> str | None:
    if specimen.encoding.problem.task == "memory":
        return "a memory's inputs are also its outputs"
    return "its only input is the symbol" if specimen.encoding.symbolic else None


def measure(specimen: Specimen, s: Inputs, journal: Journal) -> Finding:
    """A category's units are spoilt together."""
    scorer, encoding = Scorer(specimen, s), specimen.encoding
    features, repeats = encoding.features, s.repeats if s.how == "shuffle" else 1
    if len(features) * repeats > MOST_TRIALS:
        fault = f"{repeats:,} for each of {len(features):,} inputs are over {MOST_TRIALS:,} trials."
        raise TooLarge("repeats", f"{fault} Give at most {MOST_TRIALS // len(features):,}.")
    spans = [slice(*ends) for ends in pairwise(accumulate((f.units for f in features), initial=0))]

    @cache
    def scratch() -> Floats:
        return scorer.part.data.inputs.copy()

    def score(trial: tuple[int, int]) -> float:
        (at, repeat), true, inputs = trial, scorer.part.data.inputs, scratch()
        units = spans[at]
        if s.how == "shuffle":
            inputs[:, units] = true[specimen.rng(s.seed, repeat).permutation(len(true)), units]
        elif encoding.bits:  # there is nothing between off and on but "unknown"
            inputs[:, units] = 0
        else:
            inputs[:, units] = specimen.part("train").data.inputs[:, units].mean(0, float)
        same = (inputs[:, units] == true[:, units]).all()
        found = whole if same else scorer(change=lambda _: inputs)
        inputs[:, units] = true[:, units]
        return found

    whole = journal.step("whole", scorer)
    scores = journal.each([(at, r) for at in range(len(spans)) for r in range(repeats)], score)
    higher, rows = scorer.metric in HIGHER_IS_BETTER, []
    for at, name in enumerate(legible(feature.name for feature in features)):
        own = scores[at * repeats : (at + 1) * repeats]
        harms = [whole - one if higher else one - whole for one in own]
        row = {"number": at + 1, "input": name} | spread("importance", harms)
        rows.append(row | {"score": spread("score", own)["score"]})
    shape = list(specimen.picture or ())[:2]
    spoilt = "shuffled among the rows" if s.how == "shuffle" else "held at its mean"
    return {
        "settings": scorer.settled(),
        "rows": rows,
        "plot": {
            "kind": "ranking",
            "title": "Which inputs matter",
            "note": f"Each input in turn is {spoilt}.",
            "keys": ["number", "input"],
            "value": "importance",
            "x_title": "input number",
            "y_title": f"{'fall' if higher else 'rise'} in {scorer.title}",
            "picture": shape if len(shape) == 2 and prod(shape) == len(features) else None,
        },
    }
