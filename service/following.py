"""A run as the person who is waiting for it sees it."""

from hebblab.store import fairness, workers
from hebblab.store.tables import Run

from .lab import Lab
from .views import RunView


def run_view(lab: Lab, run: Run) -> RunView:
    view = RunView.model_validate(run)
    if run.status == "queued":
        with lab.db.read() as session:
            view.place = fairness.place(session, run.id, lab.registry.rules, lab.settings.limits)
        view.waiting_for = _obstacle(lab, run)
    return view


def _obstacle(lab: Lab, run: Run) -> str | None:
    if run.owner.stored_bytes > lab.limits(run.owner).storage_bytes:
        return "room: its owner is past their storage limit, and must delete something"
    if not any(run.rule in worker.rules for worker in workers.live(lab.db)):
        return f"a worker that has the rule {run.rule}"
    if lab.sweeper.tickets.problem:
        return "the broker, which cannot be reached"
    return None
