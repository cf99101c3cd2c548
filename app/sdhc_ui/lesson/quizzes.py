"""Each function here draws one step's figure and gives its question, whose numbers come from the data or the runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sdhc.data.dataset import TARGET, TESTS
from sdhc.evaluation.accuracy import contingency
from sdhc.plots import scores
from sdhc.plots.theme import PALETTE
from sdhc.runs.request import Request
from sdhc.runs.run import Run, dataset
from sdhc_ui import text
from sdhc_ui.page_data import comparisons
from sdhc_ui.page_data.samples import sample_rows
from sdhc_ui.panels import board, method_panels, scenes
from sdhc_ui.panels.board import Panel

HIGH = 1
"""The nuisance's code for a high point."""
CLEAR_SHARE_GAP = 0.15
CLEAR_ACCURACY_GAP = 0.02


@dataclass(frozen=True)
class Quiz:
    question: str
    options: Sequence[str]
    correct: int
    """Its place among the options."""
    explanation: str


class _MeanAccuracy(NamedTuple):
    test1: float
    test2: float
    test3: float


class _LessonScores(NamedTuple):
    by_method: dict[str, _MeanAccuracy]
    limit: float


def _draw_rows(request: Request, by_mode: bool, answered: bool) -> np.ndarray:
    """Draws the training rows, and gives how often each class or mode is high."""
    config = request.configs()[0]
    data = dataset(config.data, config.seed)
    scene = scenes.scene_of(config, "train")
    layout = replace(scene.board, lines=(), aspect=2.6, identity=config.key)
    if by_mode:
        assert data.train.true_modes is not None
        groups = data.train.true_modes[:, TARGET].numpy()
        names = data.attributes[TARGET].modes
        points = board.points_of(scene.rows.read().numpy(), groups[sample_rows(data).index])
        layout = replace(layout, points=points, palette=PALETTE, legend=board.legend_of(names))
    else:
        groups = data.train.rows.target.numpy()
        names = data.attributes[TARGET].values
    counts = contingency(groups, data.train.rows.nuisance.numpy())
    shares_high = counts[:, HIGH] / counts.sum(1)

    note = f"Across: place (x1). Up: height (x2). {len(scene.rows)} of {len(groups):,} rows shown."
    panel = Panel("The training data", note)
    if answered:
        panel.bars = board.percent_bars(names, shares_high.tolist())
        panel.foot = f"The bars say how often each {'mode' if by_mode else 'class'} is high."
    board.draw("board_rows", layout, [panel])
    return shares_high


def _draw_methods(request: Request, methods: Sequence[str], answered: bool) -> _LessonScores | None:
    """Draws the methods, and gives their scores once they are trained. Tests 2 and 3 wait for an answer."""
    request = request.replace(methods=methods)
    if answered:
        caption = "Rows of test 3, where the correlation is reversed."
        results = method_panels.show("lesson", request, "auto", "test3", lambda _: caption)
    else:
        caption = "The training rows."
        results = method_panels.show("lesson", request, "auto", "train", lambda _: caption, ("test2", "test3"))
    if not results.complete or results.failures:
        return None
    by_method = {method: _mean_accuracy(runs) for method, runs in scores.by_method(results.runs).items()}
    return _LessonScores(by_method, comparisons.limit(results.runs) or 0.0)


def _mean_accuracy(runs: Sequence[Run]) -> _MeanAccuracy:
    return _MeanAccuracy(*(float(np.mean([run.scores[test] for run in runs])) for test in TESTS))


def class_balance(request: Request, answered: bool) -> Quiz:
    share_a, share_b = _draw_rows(request, by_mode=False, answered=answered)
    return Quiz(
        question="You are told only that a point is high. Does that tell you its class?",
        options=("Yes, a good deal", "Hardly at all"),
        correct=1 if abs(share_a - share_b) < CLEAR_SHARE_GAP else 0,
        explanation=f"Class A is high {share_a:.0%} of the time, and class B {share_b:.0%}. The usual check for bias, "
        "a cross-table of the two labels, finds nothing.",
    )


def mode_balance(request: Request, answered: bool) -> Quiz:
    shares = _draw_rows(request, by_mode=True, answered=answered)
    is_correlated = np.ptp(shares) > CLEAR_SHARE_GAP
    if is_correlated:
        reading = "The differences cancel within each class, so the labels hide them. This is a **hidden correlation**."
    else:
        reading = "There is next to no hidden correlation at this setting. Raise it with the slider."
    return Quiz(
        question="Now you are told a point's mode. Does that tell you its height?",
        options=("Yes, for some modes", "No, the classes were balanced"),
        correct=0 if is_correlated else 1,
        explanation=f"The modes are high from {shares.min():.0%} to {shares.max():.0%} of the time. {reading}",
    )


def shortcut(request: Request, answered: bool) -> Quiz | None:
    measured = _draw_methods(request, ["base"], answered)
    if measured is None:
        return None
    base = measured.by_method["base"]
    return Quiz(
        question=f"BASE scores {base.test1:.1%} on fresh data like this (test 1). In test 3, modes that were mostly "
        "high are mostly low, and the other way round. How much does it lose?",
        options=("Under 2 points", "2 to 10 points", "Over 10 points"),
        correct=int(np.digitize(base.test1 - base.test3, (0.02, 0.1))),
        explanation=f"It scores **{base.test3:.1%}** on test 3. Place alone would give {measured.limit:.1%} on every "
        "test. Wherever the boundary leans away from the dashed lines, the model is using height as a **shortcut**.",
    )


def conditioning_on_class(request: Request, answered: bool) -> Quiz | None:
    measured = _draw_methods(comparisons.at_equal_weight(request), ["base", "a-cmi"], answered)
    if measured is None:
        return None
    base = measured.by_method["base"]
    a_cmi = measured.by_method["a-cmi"]
    return Quiz(
        question="How does A-CMI compare with BASE on test 3?",
        options=("Better", "Within 2 points", "Worse"),
        correct=int(np.digitize(base.test3 - a_cmi.test3, (-CLEAR_ACCURACY_GAP, CLEAR_ACCURACY_GAP))),
        explanation=f"A-CMI scores **{a_cmi.test3:.1%}**, and BASE {base.test3:.1%}; on test 1, {a_cmi.test1:.1%} and "
        f"{base.test1:.1%}. Within a class, the mode is tied to height. So A-CMI can obey its rule only by "
        "**forgetting the modes**, which it needs to tell the classes apart. Set the slider to 0 to lift that dilemma.",
    )


def conditioning_on_mode(request: Request, answered: bool) -> Quiz | None:
    measured = _draw_methods(request, ["base", "sd-hc"], answered)
    if measured is None:
        return None
    base = measured.by_method["base"]
    sd_hc = measured.by_method["sd-hc"]
    return Quiz(
        question="What must be held fixed for a point's place to say nothing of its height?",
        options=("Nothing", "Its class", "Its mode"),
        correct=2,
        explanation="Holding the mode fixed blocks the orange path, which holding the class leaves open. "
        f"SD-HC scores **{sd_hc.test3:.1%}** on test 3, against BASE's {base.test3:.1%} and a limit of "
        f"{measured.limit:.1%}. It was never told the modes: it found them by clustering.",
    )


def digits(request: Request, answered: bool) -> Quiz | None:
    methods = {"base": "BASE", "a-cmi": "A-CMI", "sd-hc": "SD-HC", "sd-hc-plus": "SD-HC+"}
    measured = _draw_methods(Request(data="cmnist", seeds=request.seeds), list(methods), answered)
    if measured is None:
        return None
    labels = [text.plain(label) for label in methods.values()]
    accuracies = [measured.by_method[method] for method in methods]
    drops = [accuracy.test1 - accuracy.test3 for accuracy in accuracies]
    listing = ", ".join(f"{label} {100 * drop:.1f}" for label, drop in zip(labels, drops, strict=True))
    return Quiz(
        question="Which method loses least when the colours are reversed?",
        options=labels,
        correct=int(np.argmin(drops)),
        explanation=f"Points lost from test 1 to test 3: {listing}. The same network on digits of one colour scores "
        f"{measured.limit:.1%}.",
    )
