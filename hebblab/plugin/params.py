"""The settings of a rule or a world."""

from pydantic import BaseModel, ConfigDict


class Params(BaseModel):
    """A rule's or a world's settings. Validation and the API's schema come from its fields.

    A docstring under a field describes it. A default of `None` means that the rule chooses.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
