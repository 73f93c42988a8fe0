"""A model's name, with the settings that tell one of its runs from another."""

import json
from collections.abc import Mapping
from typing import Any

from hbench.runs.records import Plan


def plan_texts(plan: Plan) -> dict[str, str]:
    """Its settings, and any prompts that it gave."""
    prompts = dict.fromkeys(prompt for task in plan.tasks for given in task.prompts.values() for prompt in given)
    return setting_texts(plan.settings) | ({"prompt": " | ".join(prompts)} if prompts else {})


def setting_texts(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Stored settings as `--set` spells them. Those inside a dict get dotted names."""
    texts: dict[str, str] = {}
    for name, value in settings.items():
        if isinstance(value, dict) and len(value) == 1 and (tag := next(iter(value))).startswith("$"):
            value = f"array {str(value[tag])[:6]}" if tag == "$array" else value[tag]
        if isinstance(value, dict) and value:
            texts |= setting_texts(value, f"{prefix}{name}.")
        else:
            texts[prefix + name] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return texts


def with_settings(model: str, texts: Mapping[str, str]) -> str:
    return f"{model} ({', '.join(f'{name}={texts[name]}' for name in sorted(texts))})" if texts else model
