"""A Python-Markdown extension that gives the site GitHub's anchors, and GitHub's reading of `\\|` in a table."""

import html
import re
from collections import Counter
from xml.etree.ElementTree import Element

from markdown import Extension, Markdown
from markdown.extensions.toc import render_inner_html, strip_tags
from markdown.treeprocessors import Treeprocessor

AFTER_INLINE_MARKUP_BEFORE_CONTENTS = 6


def anchor(heading: str) -> str:
    """GitHub's anchor for the first heading of a page that has this text."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


class _AsOnGitHub(Treeprocessor):
    def run(self, root: Element) -> None:
        seen: Counter[str] = Counter()
        for element in root.iter():
            if element.tag in ("h1", "h2", "h3", "h4", "h5", "h6"):
                name = anchor(html.unescape(strip_tags(render_inner_html(element, self.md))))
                element.set("id", f"{name}-{seen[name]}" if seen[name] else name)
                seen[name] += 1
        for code in root.iterfind(".//table//code"):
            code.text = (code.text or "").replace("\\|", "|")


class GitHubMarkdown(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.treeprocessors.register(_AsOnGitHub(md), "as_on_github", AFTER_INLINE_MARKUP_BEFORE_CONTENTS)


makeExtension = GitHubMarkdown
