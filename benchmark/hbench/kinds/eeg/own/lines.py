"""Lines of a task.toml, for an error to print."""

import json
import re
from collections.abc import Mapping


def line(key: str, value: object) -> str:
    name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key, ensure_ascii=False)
    if isinstance(value, Mapping):
        return f"{name} = {{ {', '.join(line(*item) for item in value.items())} }}"
    return f"{name} = {json.dumps(value, ensure_ascii=False)}"
