"""A run or an analysis, as the person who is waiting for it sees it."""

from hebblab.store import analyses, fairness, workers
from hebblab.store.tables import Analysis, Run, User

from .lab import Lab
from .views import AnalysisView, RunView


def run_view(lab: Lab, run: Run) -> RunView:
    view = RunView.model_validate(run)
    if run.status == "queued":
        with lab.db.read() as session:
            view.place = fairness.place(session, run.id, lab.registry.rules, lab.settings.limits)
        view.waiting_for = _obstacle(lab, run.owner, run.rule)
    return view


def analysis_view(lab: Lab, analysis: Analysis) -> AnalysisView:
    view = AnalysisView.model_validate(analysis)
    if analysis.status == "queued" and (needs := analyses.needs(lab.db, analysis)):
        rule, awaiting = needs
        view.waiting_for = "its runs to end" if awaiting else _obstacle(lab, analysis.owner, rule)
    return view


def _obstacle(lab: Lab, owner: User, rule: str) -> str | None:
    if owner.stored_bytes > lab.limits(owner).storage_bytes:
        return "room: its owner is past their storage limit, and must delete something"
    if not any(rule in ("", *worker.rules) for worker in workers.live(lab.db)):
        return "a worker" + f" that has the rule {rule}" * bool(rule)
    if lab.sweeper.tickets.problem:
        return "the broker, which cannot be reached"
    return None
