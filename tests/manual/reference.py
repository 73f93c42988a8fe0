"""The pages of reference, as Markdown that reads on GitHub too, from the docstrings and the commands' help."""

import re
from functools import cache
from pathlib import Path

import griffe
import typer

from hbench.cli.main import build_app

ROOT = Path(__file__).parents[2]
MODULES = {"python.md": "hbench", "sdk.md": "hbench.sdk"}
ENTRY = re.compile(r"^### `(\w+)`\n(?:(?!#{2,3} ).*\n)*", re.MULTILINE)
LINE = 88
COMMANDS = """# The command line

This page is generated from the commands' own help, which `hbench COMMAND --help` prints. `MODEL` is
[any form of model](models.md#naming-a-model), `RUN` is [a run's folder](running.md#a-run), and `TASK` is the name of
[a built-in task](tasks.md) or the path of [your own](own-data.md).
"""


@cache
def package():
    return griffe.load("hbench", search_paths=[ROOT / "benchmark"], allow_inspection=False)


def prose(text):
    """Markdown would take <this> for a tag, and __this__ for bold."""
    return re.sub(r"(`[^`]*`)|([<*|]|\b_)", lambda found: found[1] or f"\\{found[2]}", text)


def described(thing):
    return prose(thing.docstring.value) if thing.docstring else ""


def parameters(function, typed):
    found, starred = [], False
    for parameter in function.parameters:
        kind = parameter.kind.name
        if kind == "keyword_only" and not starred:
            found.append("*")
        starred |= kind in ("keyword_only", "var_positional")
        text = {"var_positional": "*", "var_keyword": "**"}.get(kind, "") + parameter.name
        if typed and parameter.annotation:
            text += f": {parameter.annotation}"
        if parameter.default is not None and not kind.startswith("var_"):
            text += f" = {parameter.default}" if typed else f"={parameter.default}"
        if parameter.name not in ("self", "cls"):
            found.append(text)
    return found


def signature(function):
    parts, end = parameters(function, typed=True), f") -> {function.returns}"
    line = f"{function.name}({', '.join(parts)}{end}"
    return line if len(line) <= LINE else "\n".join([f"{function.name}(", *(f"    {part}," for part in parts), end])


def member_line(member):
    if member.is_function:
        shown = f"{member.name}({', '.join(parameters(member, typed=False))})"
    else:
        shown = member.name + (f": {member.annotation}" if member.is_attribute and member.annotation else "")
    text = " ".join(described(member).split())
    if "abstractmethod" in member.labels:
        text = f"**A subclass must define it.** {text}".strip()
    return f"- `{shown}`" + (f" — {text}" if text else "")


def entry(module, name):
    thing = package()[f"{module}.{name}".removeprefix("hbench.")].final_target
    assert described(thing), f"{thing.path} needs a docstring"
    parts = [f"### `{name}`"]
    if thing.is_function:
        parts.append(f"```python no-run\n{signature(thing)}\n```")
    parts.append(described(thing))
    if thing.is_class or thing.is_module:
        members = [m for m in thing.members.values() if not m.is_alias and not m.name.startswith("_")]
        parts.append("\n".join(member_line(m) for m in members if thing.is_class or not m.is_attribute or m.annotation))
    return "\n\n".join(filter(None, parts)) + "\n\n"


def option_line(name, text):
    """Typer's names for Python's types mean nothing to someone at a shell."""
    name = re.sub(r" <[\w\[\] ]+>", " VALUE" if name.startswith("-") else "", name)
    return f"- `{name}`" + (f" — {prose(' '.join(text.split()))}" if text else "")


def command_sections(command, words):
    if hasattr(command, "commands"):
        for name, inner in sorted(command.commands.items()):
            if not inner.hidden:
                yield from command_sections(inner, [*words, name])
        return
    context = typer.Context(command)
    usage = " ".join([*words, *command.collect_usage_pieces(context)])
    usage = re.sub(r"[{}]", "", usage).replace("......", "...")
    yield f"## `{' '.join(words)}`\n\n{prose(command.help)}\n\n```text\n{usage}\n```"
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    yield "\n".join(option_line(name, text) for name, text in records)


def generated(name):
    """The page as it should be. In those on Python, the groups and the names' headings are written by hand."""
    if name in MODULES:
        page = (ROOT / "docs" / name).read_text()
        return ENTRY.sub(lambda found: entry(MODULES[name], found[1]), page).rstrip() + "\n"
    sections = command_sections(typer.main.get_command(build_app()), ["hbench"])
    return "\n\n".join([COMMANDS.rstrip(), *filter(None, sections)]) + "\n"


PAGES = [*MODULES, "commands.md"]
