import streamlit as st

from sdhc.runs.request import Request
from sdhc_ui import links, work

st.title("Compare")
s = links.number(st.slider, "sigma", "Noise (σ)", 0.0, 1.0, 0.2, step=0.05)
r = work.train("compare", Request(sigma=s).configs())
st.write(f"done {r.complete} {len(r.runs)}")
