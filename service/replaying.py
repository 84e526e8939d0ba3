"""Replaying a stored run: in the pool if that is quick, and otherwise through the queue."""

import hashlib
from contextlib import suppress
from functools import partial

from hebblab.analyses import replays
from hebblab.analyses.replays import Wanted
from hebblab.errors import NotFound
from hebblab.store import analyses, repeats, runs, waypoints
from hebblab.store.analyses import Asked, Result
from hebblab.store.tables import UNFINISHED, Analysis, Run, User
from hebblab.training.arithmetic import require_updates
from hebblab.training.replaying import TooFar, require_epoch
from hebblab.training.spec import RunSpec

from . import errands
from .lab import Lab
from .submitting import Checker

NEAR_SHARE = 1 / 6
"""Of the pool's time limit. A replay that is expected to take longer is queued."""
LIFETIME = 24 * 3600


def replayed(lab: Lab, user: User, wanted: Wanted, wait: float = 0) -> Result | Analysis:
    """What is wanted or else, after `wait` seconds, the analysis that is still making it.

    Asking again finds the same analysis. One that has failed raises its error once, and is gone.
    """
    run = runs.get(lab.db, user, wanted.run)
    # Even weights alone need this: early ones can be rows, as a prototype's are.
    plan = Checker(lab, user).plan(RunSpec.model_validate(run.spec.body))
    if wanted.excerpt:
        require_updates(plan)
    require_epoch(wanted.epoch, run.epoch)
    key = f"replay {hashlib.sha256(wanted.model_dump_json().encode()).hexdigest()}"
    if not repeats.requested(lab.db, Analysis, user, key):
        request, seconds = wanted.model_dump(), NEAR_SHARE * lab.settings.predict_seconds
        if _expected_seconds(lab, run, wanted) <= seconds:
            with suppress(TooFar):
                errand = errands.ordered, replays.replay, lab.limits(user), request, 2 * seconds
                near: Result = errands.send(lab, user, *errand)
                return near
        asked = Asked(replays.KIND, wanted.name, request, run.id, rule=run.rule, lifetime=LIFETIME)
        with suppress(repeats.Repeated):  # another request has just queued the same
            analyses.create(lab.db, user, lab.limits(user), asked, {"request_key": key})
        lab.sweeper.nudge()
    if not (found := repeats.requested(lab.db, Analysis, user, key)):
        raise NotFound("The replay was deleted just now. Ask again.")
    lab.wait(user, partial(analyses.unfinished, lab.db, found[0]), wait)
    analysis = analyses.get(lab.db, user, found[0])
    if analysis.status in UNFINISHED:
        return analysis
    if analysis.status != "succeeded":
        analyses.remove(lab.db, user, analysis.id)
    return analyses.result(lab.db, analysis)


def _expected_seconds(lab: Lab, run: Run, wanted: Wanted) -> float:
    """An excerpt trains its epoch once more, and epoch 0 is vouched for by the first."""
    waypoint = waypoints.nearest(lab.db, run.id, wanted.epoch - bool(wanted.excerpt))
    epochs = max(1, wanted.epoch) - (waypoint.epoch if waypoint else 0) + bool(wanted.excerpt)
    return run.train_seconds * epochs / max(1, run.epoch)
