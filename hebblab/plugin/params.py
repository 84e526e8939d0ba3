"""The settings of a rule or a world."""

from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)


class Params(BaseModel):
    """A rule's or a world's settings. Validation and the API's schema come from its fields.

    A docstring under a field describes it. A default of `None` means that the rule chooses.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _listed(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Where a list is wanted, a number is a list of one."""
        try:
            return validate(value)
        except ValidationError as error:
            if type(value) in (int, float) and error.errors()[0]["type"] == "list_type":
                return validate([value])
            raise
