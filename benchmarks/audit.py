"""Measure the audit: `python -m benchmarks.audit verdicts [--offset N]` or `python -m benchmarks.audit speed`.

`verdicts` audits the 80 reporting tables; an offset moves to other seeds, for tuning. `speed` times the command on
10,000 and 100,000 rows by 50 columns.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.measuring import run_command
from sdhc.auditing import Audit, audit, predict
from sdhc.data.tables.synthetic import REPORTING_SEEDS, Population, population
from sdhc.estimator import SDHCClassifier


class HiddenTableResult(NamedTuple):
    """How the audit did on a table that has a hidden correlation. Accuracies are in percent, with it reversed."""

    base_accuracy: float
    exported_accuracy: float
    cor_h_error: float
    interval_holds_truth: bool


def verdicts(offset: int) -> None:
    hidden_results = []
    for kind, reporting_seeds in REPORTING_SEEDS.items():
        counts: Counter[str] = Counter()
        for reporting_seed in reporting_seeds:
            seed = reporting_seed + offset
            source = population(kind, seed)
            frame, _ = source.sample(seed)
            result = audit(frame, "target", "nuisance")
            counts[result.verdict] += 1
            if (result.verdict == "hidden-correlation") != (kind == "hidden"):
                print(f"  wrong: {kind} {seed}, {result.verdict}")
            if kind == "hidden":
                hidden_results.append(_against_truth(result, source, frame, seed))
        print(f"{kind}: {dict(counts)}", flush=True)
    _print_summary(pd.DataFrame(hidden_results))


def _against_truth(result: Audit, source: Population, audited: pd.DataFrame, seed: int) -> HiddenTableResult:
    """Test on fresh rows with the true modes' correlation reversed. BASE trains on the same rows and schedule."""
    test, _ = source.sample(seed + 10**6, rows=5000, reverse=True)
    features = test.drop(columns=["target", "nuisance"])
    base = SDHCClassifier("base").fit(audited[features.columns], audited["target"], audited["nuisance"])
    exported = predict(result.model, features)["prediction"]
    hidden = result.evidence.hidden
    return HiddenTableResult(
        base_accuracy=100 * (test["target"] == base.predict(features)).mean(),
        exported_accuracy=100 * (test["target"] == exported).mean(),
        cor_h_error=abs(hidden.value - source.cor_h),
        interval_holds_truth=hidden.low <= source.cor_h <= hidden.high,
    )


def _print_summary(results: pd.DataFrame) -> None:
    base = results["base_accuracy"]
    exported = results["exported_accuracy"]
    gains = exported - base
    print(
        f"Reversed: BASE {base.mean():.1f}, exported {exported.mean():.1f}; "
        f"gain {gains.mean():.1f} ± {gains.sem():.1f} (standard error), ahead on {(gains > 0).sum()} of {len(gains)}"
    )
    median_error = results["cor_h_error"].median()
    covered = results["interval_holds_truth"].sum()
    print(f"cor_h: median error {median_error:.3f}; the interval holds the truth on {covered}")


def speed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, 100_000):
            file = Path(folder) / f"{rows}.csv"
            frame, _ = population("hidden", 1, width=50).sample(0, rows)
            frame.to_csv(file, index=False, float_format="%.7g")
            measured = run_command(["audit", str(file), "--target=target", "--nuisance=nuisance"], Path(folder))
            print(f"{rows:,} rows: {measured}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["verdicts", "speed"])
    parser.add_argument("--offset", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.what == "verdicts":
        verdicts(arguments.offset)
    else:
        speed()


if __name__ == "__main__":
    main()
