"""Jinja, set up alike for every page and card."""

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape


def templates(package: str, folder: str = "templates") -> Environment:
    """In an HTML template, every value is escaped."""
    return Environment(
        loader=PackageLoader(package, folder),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
