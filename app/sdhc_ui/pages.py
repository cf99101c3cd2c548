"""The page table. The first row is the front page."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    title: str
    script: str
    settings: tuple[str, ...] = ()
    """The names that it keeps in the URL, beside the shared ones."""


PAGES = (
    Page("Compare", "views/compare.py"),
    Page("Paper", "views/paper.py", settings=("entry",)),
)
