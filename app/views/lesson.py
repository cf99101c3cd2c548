"""Lesson: six steps, each a live figure and a question to answer before the explanation."""

import streamlit as st

from sdhc.runs.request import Request
from sdhc_ui.controls import links, sidebar, widgets
from sdhc_ui.lesson.quizzes import Quiz
from sdhc_ui.lesson.steps import STEPS
from sdhc_ui.page_data.comparisons import LESSON_SEEDS
from sdhc_ui.page_data.sweeps import AXES, max_cor_h

# By the second click of a slow double click, the next step has put its own Next, or an answer, under the pointer.
# A radio button that misses a click makes up its own, which is not `isTrusted`, so that one is ignored too.
IGNORE_SECOND_CLICK_AFTER_NEXT = """<script>
if (!window.lessonGuardsNext) {
  window.lessonGuardsNext = true;
  let startedOnNext = false;
  let isRepeat = false;
  addEventListener("click", (event) => {
    if (event.isTrusted) {
      isRepeat = event.detail > 1;
      if (!isRepeat) startedOnNext = Boolean(event.target.closest('[class*="st-key-next_"]'));
    }
    if (startedOnNext && isRepeat) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);
}
</script>"""


def choose_request() -> Request:
    """The shipped seeds, until the slider moves. Then one seed retrains while the student watches."""
    shipped = Request(seeds=LESSON_SEEDS)
    correlation = shipped.spec.correlation
    assert correlation is not None
    default = sidebar.default_cor_h(correlation)
    cor_h = links.number(st.slider, "lean", AXES["cor_h"].label, 0.0, max_cor_h(correlation), default, step=0.01)
    return shipped if cor_h == default else Request(cor_h=cor_h)


def ask(quiz: Quiz, number: int, answers: dict[int, int]) -> None:
    def record(answer: int) -> None:
        answers[number] = answer

    st.markdown(f"**{quiz.question}**")
    widgets.controlled(
        st.radio,
        f"answer_{number}",
        answers.get(number),
        record,
        "Your answer",
        range(len(quiz.options)),
        format_func=quiz.options.__getitem__,
        label_visibility="collapsed",
    )
    if answers.get(number) == quiz.correct:
        st.success(f"Right. {quiz.explanation}")
    elif number in answers:
        st.info(f"The answer is “{quiz.options[quiz.correct]}”. {quiz.explanation}")


def next_button(number: int, answered: bool) -> None:
    """Each step has a button of its own, so that a click which arrives late cannot count for the step after."""
    st.button(
        "Next",
        key=f"next_{number}",
        type="primary" if answered else "secondary",
        on_click=lambda: links.put(step=number + 1),
    )


def show_page() -> None:
    st.title("Hidden correlation in ten minutes", anchor=False)
    tabs = {str(number): f"{number}\\. {step.tab}" for number, step in enumerate(STEPS, 1)}
    number = int(links.tabs("step", tabs))
    step = STEPS[number - 1]
    is_last = number == len(STEPS)
    answers: dict[int, int] = st.session_state.setdefault("answers", {})
    st.markdown(f"**{step.title}.** {step.introduction}")

    figure_column, question_column = st.columns([1.75, 1], gap="large")
    with question_column:
        if step.graph:
            st.graphviz_chart(step.graph)
        request = Request(seeds=LESSON_SEEDS) if is_last else choose_request()
    with figure_column:
        quiz = step.draw(request, number in answers)
    with question_column:
        if quiz:
            ask(quiz, number, answers)
        if is_last:
            st.page_link("views/compare.py", label="Now try your own settings", icon=":material/arrow_forward:")
        else:
            next_button(number, number in answers)
    st.html(IGNORE_SECOND_CLICK_AFTER_NEXT, unsafe_allow_javascript=True)


show_page()
