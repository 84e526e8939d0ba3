"""From a request to queued work."""

import hashlib
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from flask import request

from hebblab.errors import BadInput, Refusal
from hebblab.store import analyses, checking, enqueuing, groups, repeats, studies
from hebblab.store.analyses import Asked
from hebblab.store.tables import Analysis, Run, Study, User
from hebblab.studies.spec import StudySpec
from hebblab.training.run import outline
from hebblab.training.spec import RunSpec

from .lab import Lab

log = logging.getLogger(__name__)


class Checker(checking.Checker):
    def __init__(self, lab: Lab, user: User) -> None:
        super().__init__(lab.db, lab.registry, user, lab.limits(user))


def submit(lab: Lab, user: User, spec: RunSpec, key: str | None = None) -> str:
    """Check the spec in full, against its data too, and queue it. Returns the run's id."""

    def create(fields: dict[str, Any]) -> str:
        checker = Checker(lab, user)
        plan = checker.plan(spec)
        fields |= outline(plan) | {"notes": spec.notes}
        return enqueuing.create(lab.db, user, checker.limits, plan, fields, checker.needed)

    return _once(lab, user, Run, spec.group, create, key)


def submit_study(lab: Lab, user: User, spec: StudySpec, key: str | None = None) -> str:
    def create(fields: dict[str, Any]) -> str:
        checker = Checker(lab, user)
        return studies.create(lab.db, user, checker.limits, checker.study(spec), fields)

    return _once(lab, user, Study, spec.group, create, key)


def submit_analysis(
    lab: Lab, user: User, check: Callable[[], Asked], key: str | None = None
) -> str:
    """Queue the work that `check` returns, having refused what it can. Returns its id."""

    def create(fields: dict[str, Any]) -> str:
        return analyses.create(lab.db, user, lab.limits(user), check(), fields)

    return _once(lab, user, Analysis, None, create, key)


def _once(
    lab: Lab,
    user: User,
    kind: type[Run | Study | Analysis],
    group: str | None,
    create: Callable[[dict[str, Any]], str],
    key: str | None = None,
) -> str:
    """A request sent again with the same `Idempotency-Key`, or `key`, gets what the first made."""
    key = key or request.headers.get("Idempotency-Key") or None
    if key and len(key) > 200:
        raise BadInput("Idempotency-Key", "may have 200 characters at most.")
    digest = key and hashlib.sha256(request.path.encode() + request.get_data()).hexdigest()
    try:
        fields = {"request_key": key, "request_hash": digest}
        made = create(fields | ({"group_id": group_id(lab, user, group)} if group else {}))
    except Refusal:
        # A repeat may be refused for another reason first, such as the room that the first took.
        if not (key and (earlier := repeats.requested(lab.db, kind, user, key))):
            raise
        if earlier[1] != digest:
            raise BadInput("Idempotency-Key", "was used for another spec. Use a new key.") from None
        return earlier[0]
    log.info("%s %s: queued by user %s", kind.__name__.lower(), made, user.id)
    lab.sweeper.nudge()
    return made


def group_id(lab: Lab, user: User, which: str | None) -> str | None:
    return checking.found("group", partial(groups.get, lab.db, user, which)).id if which else None
