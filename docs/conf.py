"""Builds the manual: sphinx-build --fail-on-warning docs build/manual"""

import os
import re
from pathlib import Path

DOCS = Path(__file__).parent
# The workflow gives the repository's address. Without it, a link to a file outside docs/ is shown as its text.
REPOSITORY = os.environ.get("HBENCH_REPOSITORY")

project = "hbench"
extensions = ["myst_parser", "sphinx_copybutton"]
myst_heading_anchors = 4
smartquotes = False  # They would turn the -- of an option into a dash.
highlight_language = "text"
copybutton_prompt_text = "$ "

html_theme = "furo"
html_title = "hbench manual"
html_static_path, html_css_files = ["_static"], ["manual.css"]
html_favicon = "../leaderboard/hbench_leaderboard/static/icon.svg"
html_show_copyright = html_show_sphinx = html_copy_source = html_use_index = False
html_theme_options = {
    "top_of_page_buttons": [],
    "light_css_variables": dict.fromkeys(
        ("color-brand-primary", "color-brand-content", "color-brand-visited"), "#0b6b63"
    ),
    "dark_css_variables": dict.fromkeys(
        ("color-brand-primary", "color-brand-content", "color-brand-visited"), "#56cfbf"
    ),
}


def navigation(front_page):
    """The sidebar follows the front page's headings and lists, which GitHub can show as they are."""
    for section in front_page.split("\n## ")[1:]:
        pages = re.findall(r"^- \[(.*?)\]\((\w[\w/-]*)\.md\)", section, re.MULTILINE)
        lines = [":hidden:", f":caption: {section.splitlines()[0]}", "", *(f"{text} <{page}>" for text, page in pages)]
        yield "\n```{toctree}\n" + "\n".join(lines) + "\n```\n"


def adapt_page(app, name, source):
    def outside_link(link):
        path = (DOCS / name).parent.joinpath(link[2]).resolve()
        if path.is_relative_to(DOCS.resolve()):
            return link[0]
        inside = path.relative_to(DOCS.resolve().parent).as_posix()
        return f"[{link[1]}]({REPOSITORY}/blob/HEAD/{inside}{link[3]})" if REPOSITORY else f"{link[1]} (`{inside}`)"

    source[0] = re.sub(r"\[([^][]*)\]\((\.\./[^)#]*)([^)]*)\)", outside_link, source[0])
    if name == "index":
        source[0] += "".join(navigation(source[0]))


def link_to_site(app, name, template, context, tree):
    """A manual that knows its repository is published within the site."""
    site = context["pathto"]("../index.html", True)
    context["theme_announcement"] = f'<a href="{site}">Leaderboard</a> · <a href="{REPOSITORY}">Repository</a>'


def setup(app):
    if REPOSITORY:
        app.connect("html-page-context", link_to_site)
    app.connect("source-read", adapt_page)
