"""The files that commands and pages export: HTML, CSV, LaTeX and Markdown."""
