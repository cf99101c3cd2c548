"""Whether a claim holds, by one stated rule."""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

from sdhc.evaluation.significance import LEVEL, paired_p
from sdhc.reproduction.entry import Claim, Point
from sdhc.reproduction.outcome import Outcome
from sdhc.reproduction.scores import SCORES

Verdict = Literal["Holds", "Unclear", "Fails"]
VERDICTS: tuple[Verdict, ...] = ("Holds", "Unclear", "Fails")
RULE = (
    "A claim of a difference holds if a two-sided paired t-test over the seeds, or over one seed's folds, finds it at "
    f"p < {LEVEL}, fails if the test finds the opposite, and is unclear otherwise. A claim with a margin holds if the "
    "means are within that margin, and fails if not. A claim about several rows takes the verdict of its weakest "
    "comparison, which is the one shown."
)


class Finding(NamedTuple):
    claim: str
    ours: bool
    verdict: Verdict
    paper: str
    """The paper's numbers for the comparison shown, where it prints them."""
    here: str


@lru_cache(maxsize=256)
def findings(outcome: Outcome) -> tuple[Finding, ...]:
    return tuple(_finding(outcome, claim) for claim in outcome.entry.claims)


def _finding(outcome: Outcome, claim: Claim) -> Finding:
    judged = [(*_judge(outcome, claim, *pair), pair) for pair in claim.pairs]
    verdict, _, p, pair = max(judged, key=lambda one: (VERDICTS.index(one[0]), -one[1]))
    score = SCORES[pair[0].score]
    if claim.relation in ("near", "reaches"):
        test = f"margin {score.write(claim.margin)}"
    else:
        test = "too few runs to test" if math.isnan(p) else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    means = [outcome.sample(one).mean() for one in pair]
    printed = [outcome.printed(one)[0] for one in pair]
    if pair[1].published:
        paper = score.write(printed[1])
    elif math.isnan(sum(printed)):
        paper = "Not claimed" if claim.ours else "A stated trend"
    else:
        paper = " against ".join(map(score.write, printed))
    sides = (
        _wording(outcome, *ordered).format(score.write(mean))
        for ordered, mean in zip((pair, pair[::-1]), means, strict=True)
    )
    varied = len({first.score for first, _ in claim.pairs}) > 1
    here = f"{score.heading}: " * varied + f"{' against '.join(sides)} ({test})"
    here = "No score to compare" if math.isnan(sum(means)) else here
    return Finding("Ours: " * claim.ours + claim.text, claim.ours, verdict, paper, here)


def _judge(outcome: Outcome, claim: Claim, first: Point, second: Point) -> tuple[Verdict, float, float]:
    """The verdict on one pair, how far its gap is in the claim's favour, and its p-value."""
    left = outcome.sample(first)
    right = outcome.sample(second)
    gap = (left - right).mean()
    p = paired_p(left, right)
    if math.isnan(gap):
        return "Unclear", -math.inf, p
    if claim.relation in ("near", "reaches"):
        slack = claim.margin + (gap if claim.relation == "reaches" else -abs(gap))
        return "Holds" if slack >= 0 else "Fails", slack, p
    lead = gap if claim.relation == "above" else -gap
    return ("Holds" if lead > 0 else "Fails") if p < LEVEL else "Unclear", lead, p


def _wording(outcome: Outcome, point: Point, other: Point) -> str:
    """A place for a point's value, with what tells it from the other of its pair."""
    if point.published:
        return "the printed {}"
    if point.score.startswith("limit"):
        return "the limit, {}"
    if point.score != other.score and not other.score.startswith("limit"):
        return f"{{}} on {SCORES[point.score].heading.lower()}"
    if outcome.entry.axis and point.x != other.x:
        return f"{{}} at {outcome.entry.axis.symbol} = {point.x:g}"
    return f"{point.arm.label} {{}}"
