"""Plotly figures and small pictures. Each function returns one, and shows nothing itself."""
