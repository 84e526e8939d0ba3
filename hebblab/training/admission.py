"""Whether a planned run fits within its owner's limits."""

from hebblab.errors import BadInput
from hebblab.settings import MB, Limits
from hebblab.training.plan import Plan


def admit(plan: Plan, limits: Limits) -> None:
    if plan.epochs > limits.epochs:
        raise BadInput(
            "epochs",
            f"{plan.epochs:,} is past your limit of {limits.epochs:,}. Lower it, or ask an admin.",
        )
    if (memory := plan.memory()) > limits.memory_bytes:
        raise BadInput(
            "data" if plan.data.nbytes > memory / 2 else "params",
            f"this network and its patterns need about {memory / MB:,.0f} MB, past your limit of "
            f"{limits.memory_bytes / MB:,.0f} MB. Use fewer units, features or rows, or ask an "
            "admin.",
        )
