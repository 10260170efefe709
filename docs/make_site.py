"""Builds the manual as a site in build/manual. Any warning, such as a broken link, fails the build.

The pages are plain Markdown, so that they also read well in the repository. What only a site needs is added to a copy.
"""

import re
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sphinx.cmd.build import build_main

from oculab.runner import load_paradigm, load_rig
from oculab.runner.catalogue import built_in_paradigms
from oculab.runner.check.storyboard import draw_storyboard
from oculab.runner.rigs import screen_for

DOCS = Path(__file__).resolve().parent
SOURCE, SITE = DOCS.parent / "build" / "manual-source", DOCS.parent / "build" / "manual"


def copy_pages() -> None:
    """A site has one root, so the changelog moves in beside the pages."""
    shutil.copytree(DOCS, SOURCE, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    changelog = (DOCS.parent / "CHANGELOG.md").read_text(encoding="utf-8")
    (SOURCE / "changelog.md").write_text(changelog.replace("](docs/", "]("), encoding="utf-8")
    for page in SOURCE.rglob("*.md"):
        text = page.read_text(encoding="utf-8")
        page.write_text(text.replace("../CHANGELOG.md", "changelog.md"), encoding="utf-8")


def add_navigation(front_page: Path) -> None:
    """Each section of the front page becomes one of the sidebar, with the pages that begin its list's items."""
    text = front_page.read_text(encoding="utf-8")
    for section in text.split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        pages = [f"{title} <{file}>" for title, file in re.findall(r"^- \[(.+?)\]\(([^)#]+)\)", section, re.MULTILINE)]
        text += "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""])
    front_page.write_text(text, encoding="utf-8")


def draw(name: str) -> None:
    paradigm = load_paradigm(name)
    draw_storyboard(paradigm, screen_for(paradigm, load_rig("headless")), 1, SOURCE / "storyboards" / f"{name}.png")


def add_storyboards(gallery: Path) -> None:
    """Each is drawn afresh, and goes under its entry's paragraph."""
    text, names = gallery.read_text(encoding="utf-8"), built_in_paradigms()
    for name in names:
        if not (entry := re.search(rf"^### `{name}`\n\n(?:.+\n)+", text, re.MULTILINE)):
            sys.exit(f"docs/gallery.md needs an entry for {name}: the heading ### `{name}`, and a paragraph.")
        picture = f"![The states of one trial of {name}](storyboards/{name}.png)"
        text = text.replace(entry[0], f'{entry[0]}\n<a href="_images/{name}.png">{picture}</a>\n')
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(draw, names))
    gallery.write_text(text, encoding="utf-8")


def main() -> int:
    for folder in SOURCE, SITE:
        shutil.rmtree(folder, ignore_errors=True)
    copy_pages()
    add_navigation(SOURCE / "index.md")
    add_storyboards(SOURCE / "gallery.md")
    options = ["--fail-on-warning", "--quiet", "--conf-dir", DOCS, "--doctree-dir", SOURCE / ".doctrees"]
    if (status := build_main([*map(str, [*options, SOURCE, SITE])])) == 0:
        print(f"Open {SITE / 'index.html'}")
    return status


if __name__ == "__main__":
    sys.exit(main())
