"""Rewrite the tables of docs/results.md from the shipped results."""

from pathlib import Path

from sdhc.reports.reproduction import markdown
from sdhc.reproduction.reproducing import shipped

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
MARK = "<!-- The rest of this page is written by benchmarks/results_page.py. -->"


def page() -> str:
    introduction, _, _ = PAGE.read_text("utf-8").partition(MARK)
    return f"{introduction}{MARK}\n\n{markdown(shipped())}"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
