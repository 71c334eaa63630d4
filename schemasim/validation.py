"""Strict pydantic models, and their faults in one plain line."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from schemasim.errors import unknown

Key = str | int


class Strict(BaseModel):
    """A frozen record that refuses unknown keys and lists the known ones."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                context = {"key": key, "text": unknown("key", key, known)}
                raise PydanticCustomError("unknown_key", "{text}", context)
        for name, field in cls.model_fields.items() if isinstance(data, dict) else ():
            if isinstance(data.get(name), bool) and field.annotation in (int, float):
                raise ValueError(f"{name}: should be a number, not {data[name]}")
        return data


def first_fault(error: ValidationError) -> tuple[Sequence[Key], str]:
    """Give the path of keys to the deepest fault, and its cause in words."""
    fault = max(error.errors(), key=lambda item: len(item["loc"]))
    # pydantic adds the branches of a union to the path; they are not keys that the user wrote.
    keys = [key for key in fault["loc"] if not (isinstance(key, str) and "[" in key)]
    where = ".".join(map(str, keys))
    prefix = f"{where}: " if where else ""
    match fault["type"]:
        case "unknown_key":
            return [*keys, fault["ctx"]["key"]], prefix + fault["msg"]
        case "missing":
            return keys, f"the key {where} is missing"
        case "value_error":
            return keys, prefix + str(fault["ctx"]["error"])
        case "model_type" | "dict_type":
            wanted = "should be a mapping of keys to values"
        case _:
            wanted = fault["msg"].removeprefix("Input ").split(", unable to")[0]
    return keys, f"{prefix}{wanted}, not {fault['input']!r:.80}"
