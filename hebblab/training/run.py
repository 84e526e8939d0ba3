"""One run from its plan to its scores: the loop, with its data, checkpoints and results."""

import math
from functools import partial
from typing import Any

import numpy as np

from hebblab.data.scores import confusion, score
from hebblab.plugin import Material, State, World
from hebblab.training import acting
from hebblab.training.advice import too_few_patterns
from hebblab.training.checkpoint import Checkpoint, Header
from hebblab.training.loop import Loop
from hebblab.training.plan import Plan
from hebblab.training.predicting import predicted
from hebblab.training.provenance import cpu, provenance
from hebblab.training.pruning import pruned


def outline(plan: Plan, *notices: str) -> dict[str, Any]:
    """The fields of a run that are known before it is trained."""
    return {
        "loss": plan.rule.loss_name,
        "provenance": provenance(plan),
        "notices": [*plan.data.notices, *notices],
    }


def loop_for(plan: Plan, data: Material, **watching: Any) -> Loop:
    """A plan's loop, with all that decides the course of its weights."""
    given, noise = plan.given, plan.spec.input_noise
    return Loop(
        plan.rule, data, epochs=plan.epochs, seed=plan.seed, given=given, noise=noise, **watching
    )


class Training:
    """A run under way. Call `loop.advance()` until it has `ended`, then take the `results`."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.parts = plan.data.parts()
        self.notices: list[str] = []
        # Test data is scored once, at the end, so that nothing can be tuned to it.
        self._watched = [name for name in self.parts if name not in ("train", "test")]
        if plan.spec.stop.accuracy is not None:
            self._watched.append("train")
        unset = [name for name, value in plan.rule.params if value is None]
        self.loop = loop_for(
            plan,
            self.parts["train"].data if self.parts else plan.data.material(),
            stop=plan.spec.stop,
            watch=partial(self._scores, self._watched) if self._watched else None,
        )
        self.from_data = [name for name in unset if getattr(plan.rule.params, name) is not None]

    @property
    def ended(self) -> bool:
        return self.loop.progress.stop_reason is not None

    def checkpoint(self, final: bool = False) -> Checkpoint:
        """The state now. A final one keeps only the state that is served."""
        plan, loop = self.plan, self.loop
        header = Header(
            rule=plan.spec.rule,
            params=plan.params,
            encoding=plan.data.encoding,
            picture=plan.data.picture,
            weights=list(plan.rule.weights),
            progress=loop.progress,
            source_hash=plan.source_hash,
            cpu=cpu(),
            from_data=self.from_data,
            notices=self.notices,
        )
        return Checkpoint(header, *((loop.served, {}) if final else (loop.state, loop.best)))

    def resume(self, checkpoint: Checkpoint) -> None:
        """Go on from a checkpoint. If other code wrote it, the run starts over instead."""
        header, epoch = checkpoint.header, checkpoint.header.progress.epoch
        self.from_data = header.from_data
        if header.source_hash != self.plan.source_hash:
            code = "rule's code" if self.parts else "rule's code or the world's"
            self.notices = [f"The {code} changed at epoch {epoch:,}, so the run started again."]
            return
        self.notices = header.notices
        if header.cpu != cpu():
            self.notices.append(
                f"The run moved from a {header.cpu} processor to a {cpu()} at epoch {epoch:,}, "
                "so it cannot be repeated bit for bit."
            )
        self.loop.progress = header.progress
        self.loop.state, self.loop.best = checkpoint.state, checkpoint.best

    def standing(self) -> dict[str, Any]:
        """The run's fields as they stand."""
        progress = self.loop.progress
        fields = outline(self.plan, *self.notices)
        fields["provenance"]["from_data"] = self.from_data
        return fields | {
            "epoch": progress.epoch,
            "presentations": progress.epoch * self.plan.data.rows["train"],
            "best_epoch": progress.best_epoch or None,
            "train_seconds": progress.seconds,
            "summary": dict(progress.served_metrics),
        }

    def results(self) -> dict[str, Any]:
        """The run's fields at its end. One that is left unfinished has been cancelled."""
        progress, rule, train = self.loop.progress, self.plan.rule, self.loop.data
        reason = progress.stop_reason or "cancelled"
        results: dict[str, Any] = self.standing() | {
            "status": reason if reason in ("diverged", "cancelled") else "succeeded",
            "stop_reason": reason,
            "confusion": {},
        }
        if reason == "diverged":
            results["notices"].append(f"Diverged in epoch {progress.epoch:,}. {rule.advice(train)}")
            if not self.loop.best:
                return results
        state = self.loop.served
        with np.errstate(all="ignore"):
            if self.plan.spec.prune and self.ended:
                state, counts = pruned(rule, state, self.plan.spec.prune, self._merit)
                self.loop.best = state
                results["summary"] |= counts
            review = rule.review(state, train)
            # The host's scores come last, so that a rule cannot report its own in their place.
            results["summary"] |= {name: float(value) for name, value in review.scores.items()}
            results["summary"] |= self._scores(list(self.parts), state)
            if isinstance(train, World):
                episodes, seed = self.plan.data.spec.episodes or 1, self.plan.seed
                results["summary"] |= acting.scores(rule, state, train, episodes, seed)
            for name in self.parts.keys() & {"validation", "test"} or self.parts.keys() & {"train"}:
                predict = partial(predicted, rule, state)
                if table := confusion(self.plan.data.encoding, self.parts[name], predict):
                    results["confusion"][name] = table
        results["notices"] += review.notices
        results["notices"] += too_few_patterns(self.plan, state, results["summary"])
        return results

    def _merit(self, state: State) -> float:
        """The score that pruning must keep. It is never taken on the test data."""
        part = self.parts.get("validation", self.parts["train"])
        found = score(self.plan.data.encoding, part, partial(predicted, self.plan.rule, state))
        return found.get("accuracy", found.get("r2", -found.get("mse", 0.0)))

    def _scores(self, names: list[str], state: State) -> dict[str, float]:
        rule = self.plan.rule
        scores: dict[str, float] = {}
        for name in names:
            part = self.parts[name]
            found = score(self.plan.data.encoding, part, partial(predicted, rule, state))
            if name == "validation":
                loss = rule.loss(state, part.data)
                found["loss"] = _error(found) if loss is None else loss
            scores |= {_score_name(name, kind): float(value) for kind, value in found.items()}
        return scores


def _score_name(part: str, kind: str) -> str:
    return kind if (part, kind) == ("train", "quantization_error") else f"{part}_{kind}"


def _error(scores: dict[str, float]) -> float:
    """What early stopping lowers, for a rule that cannot give its own loss."""
    if "accuracy" in scores:
        return 1 - scores["accuracy"]
    return scores.get("mse", scores.get("quantization_error", math.nan))
