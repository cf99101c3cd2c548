"""The page table. The first row is the front page."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    title: str
    script: str
    settings: tuple[str, ...] = ()
    """The names that it keeps in the URL, beside the shared ones."""


PAGES = (
    Page("Compare", "views/compare.py", settings=("view", "rows", "colour", "x1", "x2", "item", "under", "of")),
    Page("Lesson", "views/lesson.py", settings=("step", "lean")),
    Page("Modes", "views/modes.py", settings=("view", "method", "count", "among")),
    Page("Robustness", "views/robustness.py", settings=("view", "score")),
    Page("Your data", "views/your_data.py", settings=("example", "view")),
    Page("Sensors", "views/sensors.py", settings=("set", "folder", "view", "colour", "within")),
    Page("Photos", "views/photos.py", settings=("correlation", "folder", "masks", "backbone", "dogs", "batch")),
    Page("Paper", "views/paper.py", settings=("entry",)),
    Page("Models", "views/models.py", settings=("run",)),
)
