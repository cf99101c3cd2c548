"""Measure the audit: `python -m benchmarks.audit verdicts [--offset N]` or `python -m benchmarks.audit speed`.

`verdicts` audits the 80 reporting tables; an offset moves to other seeds, for tuning. `speed` times the command on
10,000 and 100,000 rows by 50 columns.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.measuring import run_command
from sdhc.data.tables.synthetic import REPORTING_SEEDS, population


def verdicts(offset: int) -> None:
    from sdhc.auditing import audit, predict
    from sdhc.estimator import SDHCClassifier

    errors = []
    scores = []
    for kind, seeds in REPORTING_SEEDS.items():
        counts: Counter[str] = Counter()
        for seed in (seed + offset for seed in seeds):
            source = population(kind, seed)
            frame, _ = source.sample(seed)
            result = audit(frame, "target", "nuisance")
            counts[result.verdict] += 1
            if (result.verdict == "hidden-correlation") != (kind == "hidden"):
                print(f"  wrong: {kind} {seed}, {result.verdict}")
            if kind == "hidden":
                # Fresh rows with the true modes' correlation reversed. BASE trains on the same rows and schedule.
                test, _ = source.sample(seed + 10**6, rows=5000, reverse=True)
                truth = test["target"]
                features = test.drop(columns=["target", "nuisance"])
                base = SDHCClassifier("base").fit(frame[features.columns], frame["target"], frame["nuisance"])
                exported = predict(result.model, features)["prediction"]
                scores.append([100 * np.mean(labels == truth) for labels in (base.predict(features), exported)])
                hidden = result.evidence.hidden
                errors.append((abs(hidden.value - source.cor_h), hidden.low <= source.cor_h <= hidden.high))
        print(f"{kind}: {dict(counts)}", flush=True)
    plain, own = np.mean(scores, axis=0)
    gains = np.diff(scores).ravel()
    print(f"Reversed: BASE {plain:.1f}, exported {own:.1f}; gain {gains.mean():.1f}", end=" ")
    print(
        f"± {gains.std(ddof=1) / len(gains) ** 0.5:.1f} (standard error), ahead on {(gains > 0).sum()} of {len(gains)}"
    )
    error, covered = np.transpose(errors)
    print(f"cor_h: median error {np.median(error):.3f}; the interval holds the truth on {covered.sum():.0f}")


def speed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, 100_000):
            file = Path(folder) / f"{rows}.csv"
            population("hidden", 1, width=50).sample(0, rows)[0].to_csv(file, index=False, float_format="%.7g")
            measured = run_command(["audit", str(file), "--target=target", "--nuisance=nuisance"], Path(folder))
            print(f"{rows:,} rows: {measured}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["verdicts", "speed"])
    parser.add_argument("--offset", type=int, default=0)
    arguments = parser.parse_args()
    verdicts(arguments.offset) if arguments.what == "verdicts" else speed()
