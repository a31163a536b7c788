"""What Kernel Tuner's users import from its module of this name."""

from collections.abc import Collection, Mapping
from typing import Any


def get_config_string(
    params: Mapping[str, Any],
    keys: Collection[str] | None = None,
    units: Mapping[str, str] | None = None,
) -> str:
    """A record as one line."""
    return ", ".join(
        f"{key}={format(value, '.5g') if isinstance(value, float) else value}"
        + (units or {}).get(key, "")
        for key, value in params.items()
        if not keys or key in keys
    )
