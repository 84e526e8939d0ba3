"""A replay of a stored run: its arithmetic, or its weights or a figure at an earlier epoch."""

from pydantic import BaseModel

from hebblab import drawing, strict_json
from hebblab.analyses.orders import Order
from hebblab.figures import catalogue
from hebblab.store.analyses import Result
from hebblab.training.arithmetic import Excerpt, arithmetic
from hebblab.training.checkpoint import npz
from hebblab.training.replaying import state_at

KIND = "replay"


class Wanted(BaseModel):
    """The request. With neither an `excerpt` nor a `figure`, it is for the weights."""

    run: str
    epoch: int
    excerpt: Excerpt | None = None
    figure: str | None = None
    file_kind: str = "json"
    theme: drawing.Theme = "light"

    @property
    def name(self) -> str:
        what = "arithmetic" if self.excerpt else (self.figure or "weights")[:60]
        return f"{what} at epoch {self.epoch}"


def replay(order: Order) -> Result:
    wanted, pace = Wanted.model_validate(order.request), (order.seconds, order.journal)
    plan, history = order.reader.replayable(wanted.run)
    if wanted.excerpt:
        return Result(strict_json.dumps(arithmetic(plan, history, wanted.excerpt, *pace)))
    if wanted.figure is None:
        state = state_at(plan, history, wanted.epoch, *pace)
        weights = {name: state[name] for name in plan.rule.weights}
        return Result(npz(weights), "application/octet-stream")
    subject = order.reader.subject(wanted.run)
    # A wrong name should not cost a replay.
    catalogue.named(subject.at(wanted.epoch, subject.checkpoint.state), wanted.figure)
    earlier = subject.at(wanted.epoch, state_at(plan, history, wanted.epoch, *pace))
    drawn = catalogue.drawn(earlier, wanted.figure, wanted.theme)
    return Result(drawing.rendered(drawn, wanted.file_kind), drawing.MEDIA_TYPES[wanted.file_kind])
