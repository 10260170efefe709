"""The base of everything that is read from a rig or paradigm file."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Unknown keys are errors, and each field's docstring goes into the JSON Schema and the reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, serialize_by_alias=True, defer_build=True
    )
