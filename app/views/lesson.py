"""Lesson: six steps, each a live figure and a question to answer before the reveal."""

from functools import partial

import streamlit as st

from sdhc.runs.request import Request
from sdhc_ui.controls import links, widgets
from sdhc_ui.lesson_steps import STEPS
from sdhc_ui.page_runs import AXES, LESSON_SEEDS, most_cor_h

st.title("Hidden correlation in ten minutes", anchor=False)
number = int(links.tabs("step", {str(at): f"{at}\\. {step.tab}" for at, step in enumerate(STEPS, 1)}))
step = STEPS[number - 1]
last = number == len(STEPS)
answers = st.session_state.setdefault("answers", {})
st.markdown(f"**{step.title}.** {step.lead}")
figure, words = st.columns([1.75, 1], gap="large")

request = Request(seeds=LESSON_SEEDS)
with words:
    if step.graph:
        st.graphviz_chart(step.graph)
    if not last and (correlation := request.spec.correlation):
        usual = round(correlation.hidden(correlation.table()), 2)
        cor_h = links.number(st.slider, "lean", AXES["cor_h"].label, 0.0, most_cor_h(correlation), usual, step=0.01)
        # One seed retrains while the student watches.
        request = request if cor_h == usual else Request(cor_h=cor_h)
with figure:
    quiz = step.figure(request, number in answers)
with words:
    if quiz:
        st.markdown(f"**{quiz.question}**")
        widgets.controlled(
            st.radio,
            f"answer_{number}",
            answers.get(number),
            partial(answers.__setitem__, number),
            "Your answer",
            range(len(quiz.options)),
            format_func=quiz.options.__getitem__,
            label_visibility="collapsed",
        )
        if answers.get(number) == quiz.right:
            st.success(f"Right. {quiz.reveal}")
        elif number in answers:
            st.info(f"The answer is “{quiz.options[quiz.right]}”. {quiz.reveal}")
    if last:
        st.page_link("views/compare.py", label="Now try your own settings", icon=":material/arrow_forward:")
    else:
        kind = "primary" if number in answers else "secondary"
        st.button("Next", type=kind, on_click=links.put, kwargs={"step": number + 1})  # type: ignore[arg-type]
