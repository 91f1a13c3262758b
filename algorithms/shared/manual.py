"""The pages that the Help button opens."""

from pathlib import Path

_ROOT = Path(__file__).parents[2]


def manual_url(page: str) -> str:
    """The ZIP holds the manual as web pages; a clone has only their source."""
    built = _ROOT / "help" / f"{page}.html"
    return (built if built.exists() else _ROOT / "docs" / f"{page}.md").as_uri()
