"""One table or figure panel of the paper on one data set: what to run, what to show, and what is claimed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sdhc.config import Option


@dataclass(frozen=True)
class Condition:
    """A table's row, or a figure's line."""

    label: str
    """As the paper prints it, which is how assets/published.csv names it."""
    method: str
    settings: Mapping[str, Option] = field(default_factory=dict)
    """Fields of `Request` or of the recipe."""
    ours: bool = False
    """Whether it is an addition to what the paper shows."""
    substitute_score: str | None = None
    """A score of its runs to show in place of each of the entry's, such as the exact limit."""


class Axis(NamedTuple):
    """The setting that a figure varies."""

    setting: str
    label: str
    symbol: str
    values: tuple[float, ...]


class Point(NamedTuple):
    """One score of one condition, at one value of the axis if there is one."""

    condition: Condition
    score: str
    x: float | None = None
    published: bool = False
    """Take the number that the paper prints, not the one measured here."""


Pair = tuple[Point, Point]
Pairs = tuple[Pair, ...]


class Experiment(NamedTuple):
    """One condition at one value of the axis, with the settings that it runs under."""

    condition: Condition
    x: float | None
    settings: dict[str, Any]


@dataclass(frozen=True)
class Claim:
    """Each pair's first point stands in this relation to its second. `sdhc.reproduction.verdicts` has the rules."""

    text: str
    relation: Literal["above", "below", "near", "reaches"]
    pairs: Pairs
    margin: float = 0.01
    """For "near" and "reaches", in the score's own unit."""
    ours: bool = False
    """Whether it is our claim and not the paper's."""


def versus(
    condition: Condition, rivals: tuple[Condition, ...] | Condition, *scores: str, x: float | None = None
) -> Pairs:
    """A condition against each rival, on each score."""
    if isinstance(rivals, Condition):
        rivals = (rivals,)
    return tuple((Point(condition, score, x), Point(rival, score, x)) for rival in rivals for score in scores)


def along(condition: Condition, score: str, x: float, *others: float) -> Pairs:
    """A condition at one value of the axis against itself at others."""
    return tuple((Point(condition, score, x), Point(condition, score, other)) for other in others)


def under_reversal(condition: Condition) -> Pairs:
    """A condition's accuracy on test 3 against its accuracy on test 1."""
    return ((Point(condition, "test3"), Point(condition, "test1")),)


def versus_published(condition: Condition, rival: Condition, score: str) -> Pairs:
    """A condition's measured score against the one that the paper prints for a rival."""
    return ((Point(condition, score), Point(rival, score, published=True)),)


@dataclass(frozen=True)
class Entry:
    name: str
    """What `sdhc reproduce` calls it, such as "table-1". Entries that share a name are shown together."""
    data: str
    title: str
    conditions: tuple[Condition, ...]
    scores: tuple[str, ...]
    claims: tuple[Claim, ...] = ()
    settings: Mapping[str, Option] = field(default_factory=dict)
    axis: Axis | None = None
    """With one it is drawn as lines, and without as a table."""
    picture: str | None = None
    """A measure, taken on the first seed, to draw for each condition."""
    reference: Condition | None = None
    """A star marks each score that differs significantly from this condition's."""
    part: str = ""
    """Tells apart entries of one name and data set."""
    seeds: int = 5
    note: str = ""
    """How to read it, and where it departs from the paper."""

    @property
    def slug(self) -> str:
        """Its name in a file name or a LaTeX label, such as "figure-5-toy-noise"."""
        words = f"{self.name} {self.data} {self.part}".lower().split()
        return "-".join(words)

    @property
    def heading(self) -> str:
        number = self.name.replace("-", " ").capitalize()
        return f"{number}: {self.title}" if "-" in self.name else self.title

    @property
    def claimed_points(self) -> list[Point]:
        return [point for claim in self.claims for pair in claim.pairs for point in pair]

    @property
    def needed_scores(self) -> list[str]:
        """The scores that it shows or makes a claim on."""
        claimed = [point.score for point in self.claimed_points]
        return list(dict.fromkeys([*self.scores, *claimed]))

    def grid(self) -> list[Experiment]:
        """Each condition at each value of the axis."""
        values = self.axis.values if self.axis else (None,)
        return [Experiment(condition, x, self._settings(condition, x)) for condition in self.conditions for x in values]

    def _settings(self, condition: Condition, x: float | None) -> dict[str, Any]:
        varied = {self.axis.setting: x} if self.axis else {}
        return {"data": self.data, "methods": condition.method, **self.settings, **varied, **condition.settings}
