"""Forgetting: the old data's score while a copy of the network learns new data."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from hebblab.data.parts import Part
from hebblab.errors import BadInput
from hebblab.journal import Journal
from hebblab.plugin import Patterns, Sequences, State
from hebblab.probes.findings import Finding, finite
from hebblab.probes.scoring import Scorer
from hebblab.probes.settings import Forgetting
from hebblab.probes.specimen import Specimen
from hebblab.training.loop import Loop, Progress, Stop
from hebblab.training.plan import Plan, plan_run
from hebblab.training.spec import RunSpec


def planned(specimen: Specimen, s: Forgetting) -> Plan:
    """The run that would continue this one on the new data."""
    subject = specimen.subject
    epochs, seed = s.epochs or max(1, subject.spec["epochs"]), (specimen.seed + s.seed) % 2**53
    spec = RunSpec(
        rule=specimen.header.rule, params=s.params, data=s.data, epochs=epochs, seed=seed
    )
    return plan_run(spec, subject.registry, subject.find_new or subject.find, subject.checkpoint)


def measure(specimen: Specimen, s: Forgetting, journal: Journal) -> Finding:
    scorer, plan = Scorer(specimen, s), planned(specimen, s)
    if s.singly and plan.data.problem.task == "sequence":
        raise BadInput("singly", "is for patterns, and this run learns sequences. Leave it out.")
    marks = _marks(plan.data.rows["train"] if s.singly else plan.epochs, s.points)
    [(scores, diverged)] = journal.each(
        ["learning"], lambda _: _Lesson(scorer, s, plan, journal).run(marks)
    )
    along = "patterns" if s.singly else "epoch"
    return {
        "settings": {"epochs": plan.epochs, **scorer.settled()},
        "rows": [
            {along: mark, "data": data, "score": finite(pair[at])}
            for at, data in enumerate(("old", "new"))
            for mark, pair in zip([0, *marks], scores, strict=False)
        ],
        "notices": ["Learning the new data diverged, so the scores end early."] * diverged,
        "plot": {
            "kind": "lines",
            "title": "Forgetting",
            "note": f"The old data are the run's {scorer.where} rows. The new are being learnt.",
            "keys": [along, "data"],
            "series": "data",
            "value": "score",
            "x_title": "new patterns learnt" if s.singly else "epochs on the new data",
            "y_title": scorer.metric.replace("_", " "),
            "fraction": scorer.fraction,
        },
    }


def _marks(last: int, points: int) -> list[int]:
    """When to score. Most is forgotten early, so half of the marks crowd towards the start."""
    if last <= points:
        return list(range(1, last + 1))
    even = np.linspace(last, 0, points - points // 2, endpoint=False)
    return sorted({round(mark) for mark in (*even, *np.geomspace(1, last, points // 2))})


class _Lesson:
    """The new data are learnt in one stage or, `singly`, in one for each pattern."""

    def __init__(self, scorer: Scorer, s: Forgetting, plan: Plan, journal: Journal) -> None:
        self.scorer, self.s, self.plan, self.journal = scorer, s, plan, journal
        self.new: Part = plan.data.selections["train"].encoded(plan.data.encoding)
        self.stages = len(self.new.data) if s.singly else 1
        specimen = scorer.specimen
        self.at: dict[str, Any] = journal.kept or {
            "stage": 0,
            "given": plan.given,
            "scores": [self._scores(specimen.rule, specimen.state)],
        }

    def run(self, marks: list[int]) -> tuple[list[list[float]], bool]:
        """The two scores at the start and at each mark, and whether learning diverged."""
        at, singly = self.at, self.s.singly
        for stage in range(at["stage"], self.stages):
            loop = self._loop(stage)
            for epoch in [self.plan.epochs] if singly else marks[len(at["scores"]) - 1 :]:
                for _ in _stretches(loop, epoch):
                    now = {"state": loop.state, "progress": asdict(loop.progress)}
                    share = (stage + loop.progress.epoch / self.plan.epochs) / self.stages
                    self.journal.keep(at | now, share)
                if loop.progress.stop_reason == "diverged":
                    return at["scores"], True
                if not singly or stage + 1 in marks:
                    at["scores"].append(self._scores(loop.rule, loop.state))
            given = {name: loop.state[name] for name in loop.rule.weights}
            at = self.at = {"stage": stage + 1, "given": given, "scores": at["scores"]}
        return at["scores"], False

    def _loop(self, stage: int) -> Loop:
        plan, at = self.plan, self.at
        data: Patterns | Sequences = self.new.data
        if self.s.singly:
            data = Patterns(data.inputs[stage : stage + 1], data.targets[stage : stage + 1])
        # A rule chooses settings when it starts, which a stage must not take from an earlier one.
        rule = type(plan.rule)(plan.rule.params, plan.rule.problem)
        stop, seed = Stop(loss=self.s.loss), plan.seed + stage
        loop = Loop(rule, data, epochs=plan.epochs, seed=seed, stop=stop, given=at["given"])
        if "state" in at:
            loop.state, loop.progress = at["state"], Progress(**at["progress"])
        return loop

    def _scores(self, rule: Any, state: State) -> list[float]:
        return [self.scorer.of(rule, state, part) for part in (self.scorer.part, self.new)]


def _stretches(loop: Loop, epoch: int) -> Iterator[None]:
    """Train to the end of this epoch, unless the loop has stopped for a reason of its own."""
    progress, loop.epochs = loop.progress, epoch
    while progress.epoch < epoch and progress.stop_reason in (None, "epochs"):
        progress.stop_reason = None
        loop.advance()
        yield
