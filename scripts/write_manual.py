"""Writes the manual as web pages. Usage: scripts/python scripts/write_manual.py FOLDER"""

import re
import sys
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title><style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1d2b36; max-width: 58rem; margin: 1.5rem auto; padding: 0 1rem; }}
a {{ color: #0072b2; }} img {{ max-width: 100%; }} pre {{ background: #f1f4f6; padding: .7rem; overflow-x: auto; }}
table {{ border-collapse: collapse; font-size: .92rem; }}
th, td {{ padding: .3rem .7rem; text-align: left; vertical-align: top; border-bottom: 1px solid #d5dce1; }}
</style></head><body>
<nav><a href="README.html#manual">Spatial CV manual</a> · <a href="reference.html">Every tool and parameter</a></nav>
{body}</body></html>
"""


def page(source):
    tokens = (markdown := MarkdownIt("commonmark").enable("table")).parse(source)
    for token, text in pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", re.sub(r"[^\w -]", "", text.content.lower()).replace(" ", "-"))
    body = markdown.renderer.render(tokens, markdown.options, {})
    body = re.sub(r'href="(?:docs/|\.\./)?([\w-]+)\.md', r'href="\1.html', body)
    return PAGE.format(
        title=tokens[1].content, body=re.sub(r'src="(docs/)?images/', 'src="../docs/images/', body)
    )


if __name__ == "__main__":
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        Path(sys.argv[1], f"{path.stem}.html").write_text(
            page(path.read_text(encoding="utf-8")), encoding="utf-8"
        )
