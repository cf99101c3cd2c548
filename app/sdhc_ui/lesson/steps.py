"""The table of the Lesson's steps."""

from collections.abc import Callable
from dataclasses import dataclass

from sdhc.runs.request import Request
from sdhc_ui.lesson import quizzes
from sdhc_ui.lesson.quizzes import Quiz

CAUSAL_GRAPH = """digraph {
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
class LessonStep:
    tab: str
    title: str
    introduction: str
    draw: Callable[[Request, bool], Quiz | None]
    """From the toy request, and whether the student has answered. It gives None while its runs train."""
    graph: str = ""


STEPS = (
    LessonStep(
        "Balance",
        "The data looks balanced",
        "A model must tell class A from class B. Each point also has a height, low or high, which is a **nuisance**: "
        "it should play no part in the answer.",
        quizzes.class_balance,
    ),
    LessonStep(
        "Modes",
        "The modes appear",
        "Each class is really three clusters, called **modes**. Nobody labelled them. Think of breeds within "
        "“dog”, or the many ways to walk.",
        quizzes.mode_balance,
    ),
    LessonStep(
        "Shortcut",
        "BASE takes the shortcut",
        "BASE is a small network, trained in the plain way. The shading is its answer everywhere. Press Replay to "
        "watch it learn.",
        quizzes.shortcut,
    ),
    LessonStep(
        "A-CMI",
        "The usual cure loses the modes",
        "A-CMI adds a rule: **within each class**, what the network keeps of a point must say nothing of its height. "
        "Here the rule is enforced as hard as SD-HC's will be. Compare gives it far less weight.",
        quizzes.conditioning_on_class,
    ),
    LessonStep(
        "SD-HC",
        "Conditioning on the mode mends it",
        "SD-HC has A-CMI's rule with one word changed. The causal graph shows which; orange is what nobody labelled.",
        quizzes.conditioning_on_mode,
        CAUSAL_GRAPH,
    ),
    LessonStep(
        "Digits",
        "The same happens on digits",
        "Even or odd? The modes are the digits, and colour is the nuisance: in training, 4s and 9s are mostly red, "
        "and 2s and 3s blue. SD-HC+, which is not from the paper, evens out the colours within each mode it finds.",
        quizzes.digits,
    ),
)
