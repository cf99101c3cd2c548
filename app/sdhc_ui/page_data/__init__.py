"""The runs behind the pages, and what is worked out from them. Nothing here imports Streamlit."""
