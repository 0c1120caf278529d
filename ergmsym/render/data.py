"""Results as strict JSON data."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any


def to_data(value: Any) -> Any:
    """Dataclasses become objects, arrays lists, formulas text, and non-finite floats null.

    An object with a `__json__` method chooses its own form.
    """
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if hasattr(value, "__json__"):
        return to_data(value.__json__())
    if is_dataclass(value):
        shown = (field.name for field in fields(value) if field.metadata.get("json", True))
        return {name: to_data(getattr(value, name)) for name in shown}
    if isinstance(value, Mapping):
        return {str(key): to_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_data(item) for item in value]
    if hasattr(value, "tolist"):
        return to_data(value.tolist())
    return str(value)
