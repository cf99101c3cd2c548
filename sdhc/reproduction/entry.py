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
    reads: str | None = None
    """A score of its runs to show in place of each of the entry's."""


class Axis(NamedTuple):
    setting: str
    label: str
    symbol: str
    values: tuple[float, ...]


class Point(NamedTuple):
    """One score of one arm, at one value of the axis if there is one."""

    arm: Condition
    score: str
    x: float | None = None
    published: bool = False
    """Take the number that the paper prints, not the one measured here."""


Pairs = tuple[tuple[Point, Point], ...]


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


def versus(arm: Condition, rivals: tuple[Condition, ...] | Condition, *scores: str, x: float | None = None) -> Pairs:
    """An arm against each rival, on each score."""
    each = rivals if isinstance(rivals, tuple) else (rivals,)
    return tuple((Point(arm, score, x), Point(rival, score, x)) for rival in each for score in scores)


def along(arm: Condition, score: str, x: float, *others: float) -> Pairs:
    """An arm at one value of the axis against itself at others."""
    return tuple((Point(arm, score, x), Point(arm, score, other)) for other in others)


@dataclass(frozen=True)
class Entry:
    name: str
    """What `sdhc reproduce` calls it, such as "table-1". Entries that share a name are shown together."""
    data: str
    title: str
    arms: tuple[Condition, ...]
    scores: tuple[str, ...]
    claims: tuple[Claim, ...] = ()
    settings: Mapping[str, Option] = field(default_factory=dict)
    axis: Axis | None = None
    """With one it is drawn as lines, and without as a table."""
    picture: str | None = None
    """A measure, taken on the first seed, to draw for each arm."""
    tested: Condition | None = None
    """A star marks each score that differs significantly from this arm's."""
    part: str = ""
    """Tells apart entries of one name and data set."""
    seeds: int = 5
    note: str = ""
    """How to read it, and where it departs from the paper."""

    @property
    def slug(self) -> str:
        return "-".join(filter(None, (self.name, self.data, self.part))).replace(" ", "-").lower()

    @property
    def heading(self) -> str:
        number = self.name.replace("-", " ").capitalize()
        return f"{number}: {self.title}" if "-" in self.name else self.title

    @property
    def kept(self) -> list[str]:
        """The scores that it shows or makes a claim on."""
        claimed = (point.score for claim in self.claims for pair in claim.pairs for point in pair)
        return list(dict.fromkeys([*self.scores, *claimed]))

    def grid(self) -> list[tuple[Condition, float | None, dict[str, Any]]]:
        """Each arm at each value of the axis, with the settings that it runs under."""
        varied: list[tuple[float | None, dict[str, float]]] = [(None, {})]
        if self.axis:
            varied = [(x, {self.axis.setting: x}) for x in self.axis.values]
        return [
            (arm, x, {"data": self.data, "methods": arm.method, **self.settings, **change, **arm.settings})
            for arm in self.arms
            for x, change in varied
        ]
