"""What one threshold unit can learn, and what needs a hidden layer."""

from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, at_most
from hebblab.experiments.definition import Course, Files, Findings, Options, Seeds, experiment

CONDITIONS = {
    "perceptron on AND": {"rule": "perceptron", "data": {"dataset": "and"}},
    "perceptron on OR": {"rule": "perceptron", "data": {"dataset": "or"}},
    "perceptron on XOR": {"rule": "perceptron"},
    "backpropagation on XOR": {"rule": "mlp", "params": {"hidden": [4]}},
    "Madaline on XOR": {"rule": "madaline"},
}


class Gates(Options):
    seeds: Seeds = 10


@experiment("logic-gates", "Logic gates and the limits of a perceptron", Gates)
def conduct(options: Gates, files: Files) -> Course:
    """A threshold unit parts its inputs with one straight line. That is enough for AND and OR,
    and the perceptron rule is sure to find such a line. No line parts the cases of XOR, as Minsky
    and Papert stressed in 1969. Does a hidden layer overcome that?

    A perceptron learns each of the three truth tables. Backpropagation with four hidden units, and
    a Madaline, learn XOR. Each has up to 2,000 epochs.
    """
    base = {"data": {"dataset": "xor"}, "epochs": 2000}
    (study,) = yield [{"base": base, "conditions": CONDITIONS, "seeds": options.seeds}]

    right = {name: study.scores(name, "train_accuracy") for name in CONDITIONS}
    solved = {name: (scores == 1).mean() for name, scores in right.items()}
    checks = [
        at_least("perceptron: starts that learn AND", solved["perceptron on AND"], 1, "theory"),
        at_least("perceptron: starts that learn OR", solved["perceptron on OR"], 1, "theory"),
        at_most("perceptron: starts that learn XOR", solved["perceptron on XOR"], 0, "theory"),
        *(
            at_least(f"{rule}: starts that learn XOR", solved[f"{rule} on XOR"], 0.8, "textbook")
            for rule in ("backpropagation", "Madaline")
        ),
    ]
    figures = {
        "accuracy": charts.dots("Cases learnt", "A dot for each seed.", "cases right", right)
    }
    for name in CONDITIONS:
        boundary = study.of(name)[0].figure("boundary")
        figures[name.lower().replace(" ", "_")] = charts.titled(
            f"{name[0].upper()}{name[1:]}", boundary, "The answers of the network from seed 0."
        )
    return Findings(checks, figures)
