from streamlit.testing.v1 import AppTest


def page_that_misses_moves_at_its_start():
    import streamlit as st

    from sdhc_ui.controls import widgets

    kept = st.session_state.setdefault("kept", {"value": 1})
    st.text(kept["value"])
    widgets.controlled(st.slider, "size", kept["value"], lambda new: kept.update(value=new), "Size", 0, 9)


def test_a_move_that_shows_only_once_its_widget_is_drawn_reaches_the_whole_page():
    app = AppTest.from_function(page_that_misses_moves_at_its_start, default_timeout=120).run()
    app.slider[0].set_value(7).run()
    assert (app.text[0].value, app.slider[0].value) == ("7", 7)
