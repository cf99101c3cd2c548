"""The Lesson's steps. Each draws its figure and gives its question, whose figures come from the data or runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sdhc.evaluation.accuracy import contingency
from sdhc.plots import scores
from sdhc.plots.theme import PALETTE
from sdhc.runs.request import Request
from sdhc.runs.run import dataset
from sdhc_ui import page_runs, text
from sdhc_ui.panels import board, method_panels
from sdhc_ui.panels.board import Panel

CAUSES = """digraph {
    rankdir=LR; bgcolor=transparent; nodesep=0.1; ranksep=0.25;
    node [shape=box, style="rounded,filled", color="#C9D3DE", fillcolor="#EDF2F7", fontcolor="#1B2430",
          fontname="sans-serif", fontsize=12, height=0.35];
    edge [color="#8A8F98"];
    ca [label="visible cause (cᵃ)"]; cm [label="hidden cause (cᵐ)", fillcolor="#FBE3B8"];
    a1 [label="class (a₁)"]; m [label="mode (m₁)", fillcolor="#FBE3B8"]; a2 [label="height (a₂)"];
    x [label="data (x)"];
    ca -> {a1 a2}; a1 -> m; cm -> {m a2} [color="#E69F00", penwidth=2]; {m a2} -> x;
}"""


@dataclass(frozen=True)
class Quiz:
    question: str
    options: Sequence[str]
    right: int
    reveal: str


@dataclass(frozen=True)
class Step:
    tab: str
    title: str
    lead: str
    figure: Callable[[Request, bool], Quiz | None]
    """From the toy request, and whether the student has answered. None while its runs train."""
    graph: str = ""


def _shares(request: Request, by_mode: bool, answered: bool) -> np.ndarray:
    """Draws the training rows, and gives how often each class or mode is high."""
    config = request.configs()[0]
    data = dataset(config.data, config.seed)
    scene = method_panels.scene_of(config, "train").board
    assert data.train.true_modes is not None and scene.points is not None
    groups, heights = (data.train.true_modes if by_mode else data.train.rows.labels).numpy().T
    table = contingency(groups, heights)
    shares = table[:, 1] / table.sum(1)
    target = data.attributes[0]
    names = target.modes if by_mode else target.values
    bars = [{"label": name, "value": share, "text": f"{share:.0%}"} for name, share in zip(names, shares, strict=True)]
    setting = replace(scene, lines=(), aspect=2.6, identity=config.key)
    if by_mode:
        points = scene.points | {"group": groups[page_runs.shown_rows(data)[1]].tolist()}
        setting = replace(setting, points=points, palette=PALETTE, legend=board.key_of(names))
    note = f"Across: place (x1). Up: height (x2). {len(scene.points['x'])} of {len(groups):,} rows shown."
    foot = f"The bars say how often each {'mode' if by_mode else 'class'} is high." * answered
    board.draw("board_rows", setting, [Panel("The training data", note, bars=bars * answered, foot=foot)])
    return shares


def _balanced(request: Request, answered: bool) -> Quiz:
    first, second = _shares(request, by_mode=False, answered=answered)
    return Quiz(
        "You are told only that a point is high. Does that tell you its class?",
        ("Yes, a good deal", "Hardly at all"),
        int(abs(first - second) < 0.15),
        f"Class A is high {first:.0%} of the time, and class B {second:.0%}. The usual check for bias, a cross-table "
        "of the two labels, finds nothing.",
    )


def _modes(request: Request, answered: bool) -> Quiz:
    shares = _shares(request, by_mode=True, answered=answered)
    linked = np.ptp(shares) > 0.15
    return Quiz(
        "Now you are told a point's mode. Does that tell you its height?",
        ("Yes, for some modes", "No, the classes were balanced"),
        int(not linked),
        f"The modes are high from {shares.min():.0%} to {shares.max():.0%} of the time. "
        + (
            "The differences cancel within each class, so the labels hide them. This is a **hidden correlation**."
            if linked
            else "There is next to no hidden correlation at this setting. Raise it with the slider."
        ),
    )


def _trained(request: Request, methods: Sequence[str], answered: bool) -> dict[str, list[float]] | None:
    """Draws the methods, and gives each one's mean on tests 1-3, and the limit's. The tests wait for an answer."""
    request = request.replace(methods=methods)
    part = "test3" if answered else "train"
    rows = "Rows of test 3, where the correlation is reversed." if part == "test3" else "The training rows."
    results = method_panels.show(
        "lesson", request, "auto", part, lambda _: rows, hidden=() if answered else ("test2", "test3")
    )
    if not results.complete or results.failures:
        return None
    groups = scores.by_method(results.runs)
    means = {
        name: [scores.mean_and_spread(runs, test)[0] for test in scores.tests_of(runs[0])]
        for name, runs in groups.items()
    }
    return means | {"limit": [page_runs.limit(results.runs) or 0.0] * 3}


def _shortcut(request: Request, answered: bool) -> Quiz | None:
    if not (means := _trained(request, ["base"], answered)):
        return None
    same, _, reverse = means["base"]
    return Quiz(
        f"BASE scores {same:.1%} on fresh data like this (test 1). In test 3, modes that were mostly high are mostly "
        "low, and the other way round. How much does it lose?",
        ("Under 2 points", "2 to 10 points", "Over 10 points"),
        int(np.digitize(same - reverse, (0.02, 0.1))),
        f"It scores **{reverse:.1%}** on test 3. Place alone would give {means['limit'][2]:.1%} on every test. "
        "Wherever the boundary leans away from the dashed lines, the model is using height as a **shortcut**.",
    )


def _against(means: dict[str, list[float]], method: str, other: str) -> int:
    """0 for clearly better on test 3, 1 for about the same, 2 for clearly worse."""
    return int(np.digitize(means[other][2] - means[method][2], (-0.02, 0.02)))


def _conditioning(request: Request, answered: bool) -> Quiz | None:
    request = page_runs.at_equal_weight(request)
    if not (means := _trained(request, ["base", "a-cmi"], answered)):
        return None
    return Quiz(
        "How does A-CMI compare with BASE on test 3?",
        ("Better", "Within 2 points", "Worse"),
        _against(means, "a-cmi", "base"),
        f"A-CMI scores **{means['a-cmi'][2]:.1%}**, and BASE {means['base'][2]:.1%}; on test 1, "
        f"{means['a-cmi'][0]:.1%} and {means['base'][0]:.1%}. Within a class, the mode is tied to height. So A-CMI can "
        "obey its rule only by **forgetting the modes**, which it needs to tell the classes apart. Set the slider to 0 "
        "to lift that dilemma.",
    )


def _mended(request: Request, answered: bool) -> Quiz | None:
    if not (means := _trained(request, ["base", "sd-hc"], answered)):
        return None
    return Quiz(
        "What must be held fixed for a point's place to say nothing of its height?",
        ("Nothing", "Its class", "Its mode"),
        2,
        "Holding the mode fixed blocks the orange path, which holding the class leaves open. "
        f"SD-HC scores **{means['sd-hc'][2]:.1%}** on test 3, against BASE's "
        f"{means['base'][2]:.1%} and a limit of {means['limit'][2]:.1%}. It was never told the modes: it found them "
        "by clustering.",
    )


def _digits(request: Request, answered: bool) -> Quiz | None:
    methods = {"base": "BASE", "a-cmi": "A-CMI", "sd-hc": "SD-HC", "sd-hc-plus": "SD-HC+"}
    if not (means := _trained(Request(data="cmnist", seeds=request.seeds), list(methods), answered)):
        return None
    losses = [means[name][0] - means[name][2] for name in methods]
    told = ", ".join(
        f"{text.plain(label)} {100 * loss:.1f}" for label, loss in zip(methods.values(), losses, strict=True)
    )
    return Quiz(
        "Which method loses least when the colours are reversed?",
        [text.plain(label) for label in methods.values()],
        int(np.argmin(losses)),
        f"Points lost from test 1 to test 3: {told}. The same network on digits of one colour scores "
        f"{means['limit'][2]:.1%}.",
    )


STEPS = (
    Step(
        "Balance",
        "The data looks balanced",
        "A model must tell class A from class B. Each point also has a height, low or high, which is a **nuisance**: "
        "it should play no part in the answer.",
        _balanced,
    ),
    Step(
        "Modes",
        "The modes appear",
        "Each class is really three clusters, called **modes**. Nobody labelled them. Think of breeds within "
        "“dog”, or the many ways to walk.",
        _modes,
    ),
    Step(
        "Shortcut",
        "BASE takes the shortcut",
        "BASE is a small network, trained in the plain way. The shading is its answer everywhere. Press Replay to "
        "watch it learn.",
        _shortcut,
    ),
    Step(
        "A-CMI",
        "The usual cure loses the modes",
        "A-CMI adds a rule: **within each class**, what the network keeps of a point must say nothing of its height. "
        "Here the rule is enforced as hard as SD-HC's will be. Compare gives it far less weight.",
        _conditioning,
    ),
    Step(
        "SD-HC",
        "Conditioning on the mode mends it",
        "SD-HC has A-CMI's rule with one word changed. The causal graph shows which; orange is what nobody labelled.",
        _mended,
        CAUSES,
    ),
    Step(
        "Digits",
        "The same happens on digits",
        "Even or odd? The modes are the digits, and colour is the nuisance: in training, 4s and 9s are mostly red, "
        "and 2s and 3s blue. SD-HC+, which is not from the paper, evens out the colours within each mode it finds.",
        _digits,
    ),
)
