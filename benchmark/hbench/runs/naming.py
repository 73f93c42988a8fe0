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
        if isinstance(value, dict) and value and not next(iter(value)).startswith("$"):
            texts |= setting_texts(value, f"{prefix}{name}.")
        else:
            texts[prefix + name] = _text(value, quotes="")
    return texts


def _text(stored: Any, quotes: str = '"') -> str:
    """As JSON, without the tags of what JSON lacks."""
    match stored:
        case {"$array": digest}:
            return f"array {str(digest)[:6]}"
        case {"$dict": [*pairs]} if all(isinstance(pair, dict) and len(pair.get("$tuple", ())) == 2 for pair in pairs):
            return "{" + ", ".join(": ".join(map(_text, pair["$tuple"])) for pair in pairs) + "}"
        case {"$float": str(text)} | {"$object": str(text)}:
            return text
        case {"$tuple": content} | {"$set": content} | {"$path": content}:
            return _text(content, quotes)
        case dict():
            return "{" + ", ".join(f"{_text(key)}: {_text(value)}" for key, value in stored.items()) + "}"
        case list():
            return f"[{', '.join(map(_text, stored))}]"
    return stored if isinstance(stored, str) and not quotes else json.dumps(stored, ensure_ascii=False)


def with_settings(model: str, texts: Mapping[str, str]) -> str:
    return f"{model} ({', '.join(f'{name}={texts[name]}' for name in sorted(texts))})" if texts else model
