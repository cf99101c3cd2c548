"""Whether each claim of an entry holds, by the one rule that `RULE` states."""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

from sdhc.evaluation.significance import LEVEL, paired_p
from sdhc.reproduction.entry import Claim, Pair, Point
from sdhc.reproduction.outcome import Outcome
from sdhc.reproduction.score_formats import FORMATS

Verdict = Literal["Holds", "Unclear", "Fails"]
VERDICTS: tuple[Verdict, ...] = ("Holds", "Unclear", "Fails")
"""From best to worst."""
RELATIONS_WITH_MARGIN = ("near", "reaches")
RULE = (
    "A claim of a difference holds if a two-sided paired t-test over the seeds, or over one seed's folds, finds it at "
    f"p < {LEVEL}, fails if the test finds the opposite, and is unclear otherwise. A claim with a margin holds if the "
    "means are within that margin, and fails if not. A claim about several rows takes the verdict of its weakest "
    "comparison, which is the one shown."
)


class Finding(NamedTuple):
    """A claim's verdict, as a report shows it. The fields are the columns of claims.csv."""

    claim: str
    ours: bool
    verdict: Verdict
    paper: str
    """The paper's numbers for the comparison shown, where it prints them."""
    here: str
    """The same comparison as measured, with its p-value or margin."""


class PairResult(NamedTuple):
    pair: Pair
    verdict: Verdict
    support: float
    """How far the gap between the means is in the claim's favour."""
    p: float


@lru_cache(maxsize=256)
def findings(outcome: Outcome) -> tuple[Finding, ...]:
    return tuple(_finding(outcome, claim) for claim in outcome.entry.claims)


def _finding(outcome: Outcome, claim: Claim) -> Finding:
    results = [_test_pair(outcome, claim, pair) for pair in claim.pairs]
    weakest = max(results, key=lambda result: (VERDICTS.index(result.verdict), -result.support))
    return Finding(
        claim=f"Ours: {claim.text}" if claim.ours else claim.text,
        ours=claim.ours,
        verdict=weakest.verdict,
        paper=_describe_published(outcome, claim, weakest.pair),
        here=_describe_measured(outcome, claim, weakest),
    )


def _test_pair(outcome: Outcome, claim: Claim, pair: Pair) -> PairResult:
    first, second = map(outcome.sample, pair)
    gap = (first - second).mean()
    p = paired_p(first, second)
    if math.isnan(gap):
        return PairResult(pair, "Unclear", -math.inf, p)

    support_by_relation = {"above": gap, "below": -gap, "near": claim.margin - abs(gap), "reaches": claim.margin + gap}
    support = support_by_relation[claim.relation]
    verdict: Verdict
    if claim.relation in RELATIONS_WITH_MARGIN:
        verdict = "Holds" if support >= 0 else "Fails"
    elif p < LEVEL:
        verdict = "Holds" if support > 0 else "Fails"
    else:
        verdict = "Unclear"
    return PairResult(pair, verdict, support, p)


def _describe_published(outcome: Outcome, claim: Claim, pair: Pair) -> str:
    first, second = pair
    score = FORMATS[first.score]
    first_mean = outcome.published(first).mean
    second_mean = outcome.published(second).mean
    if second.published:
        return score.format(second_mean)
    if math.isnan(first_mean) or math.isnan(second_mean):
        return "Not claimed" if claim.ours else "A stated trend"
    return f"{score.format(first_mean)} against {score.format(second_mean)}"


def _describe_measured(outcome: Outcome, claim: Claim, result: PairResult) -> str:
    """Such as "SD-HC 82.0 against BASE 80.0 (p = 0.001)"."""
    first, second = result.pair
    score = FORMATS[first.score]
    first_mean = outcome.sample(first).mean()
    second_mean = outcome.sample(second).mean()
    if math.isnan(first_mean) or math.isnan(second_mean):
        return "No score to compare"

    left = _describe_point(outcome, first, second, score.format(first_mean))
    right = _describe_point(outcome, second, first, score.format(second_mean))
    has_margin = claim.relation in RELATIONS_WITH_MARGIN
    test = f"margin {score.format(claim.margin)}" if has_margin else _describe_p(result.p)
    text = f"{left} against {right} ({test})"
    claimed_scores = {point.score for point, _ in claim.pairs}
    return f"{score.heading}: {text}" if len(claimed_scores) > 1 else text


def _describe_p(p: float) -> str:
    if math.isnan(p):
        return "too few runs to test"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _describe_point(outcome: Outcome, point: Point, other: Point, value: str) -> str:
    """A point's value, with whatever tells it from the other of its pair."""
    if point.published:
        return f"the printed {value}"
    if point.score.startswith("limit"):
        return f"the limit, {value}"
    if point.score != other.score and not other.score.startswith("limit"):
        return f"{value} on {FORMATS[point.score].heading.lower()}"
    if outcome.entry.axis and point.x != other.x:
        return f"{value} at {outcome.entry.axis.symbol} = {point.x:g}"
    return f"{point.condition.label} {value}"
