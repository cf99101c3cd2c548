"""A finished audit: its evidence, what it means in plain words, and what can be taken away."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdhc.auditing.verdict import NOTABLE_NATS, Evidence, Verdict
from sdhc.data.dataset import TESTS
from sdhc.data.tables.dataset import TABLE
from sdhc.data.tables.examples import Examples
from sdhc.data.tables.prepare import Prepared
from sdhc.discovery import DISCOVERIES
from sdhc.estimator import SDHCClassifier
from sdhc.methods import METHODS
from sdhc.readers.cells import listed
from sdhc.runs import checkpoint
from sdhc.runs.run import Run

TITLES: dict[Verdict, str] = {
    "hidden-correlation": "Hidden correlation",
    "attribute-correlation": "Attribute correlation",
    "none": "No correlation found",
    "undetermined": "Too little data to tell",
}
NOTABLE_ACCURACY = 0.02
"""A smaller gain or loss is not worth a change of method."""
HEADINGS = dict(zip(TESTS, ("Same correlation", "None", "Reversed"), strict=True))


@dataclass(frozen=True, repr=False)
class Audit:
    examples: Examples
    evidence: Evidence
    modes: np.ndarray
    """Each example's mode within its class, from 0."""
    mode_table: pd.DataFrame
    maps: pd.DataFrame
    """Points to draw, for the classes with the most hidden correlation, in that order."""
    comparison: pd.DataFrame
    """One row a method; empty where too few examples could be held out."""
    classifier: SDHCClassifier
    """Trained anew on all the examples."""
    seed: int
    prepared: Prepared | None = None
    """The table behind the examples, if there is one."""
    pictures: tuple[np.ndarray, ...] = ()
    """Where the examples are images: a few for each of the first modes, shape (images, side, side, 3)."""

    @property
    def verdict(self) -> Verdict:
        return self.evidence.verdict

    @property
    def title(self) -> str:
        return TITLES[self.verdict]

    @property
    def headline(self) -> str:
        """What was found."""
        target = self.examples.target_name
        nuisance = self.examples.nuisance_name
        doubt = self.evidence.doubt
        if self.verdict == "hidden-correlation":
            by_class = self.evidence.by_class
            threshold = min(NOTABLE_NATS, by_class.max())
            classes = [
                self.examples.target.names[code] for code in np.argsort(-by_class) if by_class[code] >= threshold
            ]
            return (
                f"The examples of {listed(classes, 4)} fall into distinct kinds (modes), and the kinds are "
                f"tied to '{nuisance}'. A model can use '{nuisance}' as a shortcut to the kind, and balancing "
                "the classes would not stop it."
            )
        if self.verdict == "attribute-correlation":
            rest = f"A hidden correlation cannot be ruled out. {doubt}" if doubt else "No hidden correlation was found."
            return f"'{target}' itself goes with '{nuisance}', so a model can use '{nuisance}' as a shortcut. {rest}"
        if self.verdict == "none":
            return f"'{nuisance}' has no notable tie to '{target}', nor to any kind (mode) found within its classes."
        return doubt

    @property
    def advice(self) -> str:
        """What to do about it."""
        if self.verdict == "undetermined" or self.comparison.empty:
            return "Collect more examples, or merge rare classes and nuisance values, and audit again."
        scores = self.comparison.set_index("method")
        method = self.classifier.method
        base = scores.loc["base"]
        exported = scores.loc[method]
        measured = (
            f"On held-out examples plain training scores {base.test1:.1%}, "
            f"and {base.test3:.1%} with the correlation reversed"
        )
        measured += "." if method == "base" else f"; {METHODS[method].label} then scores {exported.test3:.1%}."
        gain_is_proven = exported.gain > exported.gain_margin
        if self.verdict == "none":
            if gain_is_proven and exported.gain > NOTABLE_ACCURACY:
                nuisance = self.examples.nuisance_name
                return f"Plain training is enough while the mix of '{nuisance}' stays as it is. {measured}"
            return "Plain training is enough."
        if gain_is_proven:
            return f"{measured} Use the exported model wherever the correlation may change."
        largest_likely_loss = base.test1 - base.test3 + base.test3_margin
        if largest_likely_loss < NOTABLE_ACCURACY:
            return f"{measured} It does not take the shortcut here, so plain training is enough."
        return f"{measured} No gain is proven. More examples of the rare pairings would help most."

    @property
    def notes(self) -> list[str]:
        return self.prepared.all_notes if self.prepared else []

    @property
    def sizes(self) -> dict[str, int]:
        """Rows read and used; the examples made of them; columns used, and the numbers made of them."""
        examples, inputs = self.examples.x.shape
        rows = examples
        used = examples
        features = inputs
        if self.prepared is not None:
            rows = len(self.prepared.table)
            used = int((self.prepared.example_of_rows >= 0).sum())
            features = len(self.prepared.featurizer.columns)
        return {"rows": rows, "rows_used": used, "examples": examples, "features": features, "inputs": inputs}

    @property
    def scope(self) -> str:
        sizes = self.sizes
        examples = self.examples
        windows = "" if sizes["examples"] == sizes["rows_used"] else f" in {sizes['examples']:,} windows"
        return (
            f"{sizes['rows_used']:,} of {sizes['rows']:,} rows used{windows}, {sizes['features']:,} feature columns, "
            f"{len(examples.target.names)} classes, {len(examples.nuisance.names)} nuisance values, seed {self.seed}."
        )

    def mode_summary(self) -> pd.DataFrame:
        """The modes, as text for people."""
        table = self.mode_table
        values = self.examples.nuisance.names
        return pd.DataFrame(
            {
                "Mode": table["mode"],
                "Examples": [
                    f"{count:,} ({share:.0%})" for count, share in zip(table.examples, table.share, strict=True)
                ],
                "Mostly": [
                    f"{values[np.argmax(counts)]} ({max(counts) / sum(counts):.0%})"
                    for counts in table["nuisance_counts"]
                ],
                "What marks it": table["marks"].replace("", "the only mode of its class"),
            }
        )

    def method_summary(self) -> pd.DataFrame:
        """The comparison in percent with 95% margins, as text for people."""
        rows = [
            [
                METHODS[row["method"]].label,
                *(f"{100 * row[test]:.1f} ± {100 * row[f'{test}_margin']:.1f}" for test in TESTS),
                "" if row["method"] == "base" else f"{100 * row['gain']:+.1f} ± {100 * row['gain_margin']:.1f}",
            ]
            for row in self.comparison.to_dict("records")
        ]
        return pd.DataFrame(rows, columns=["Method", *HEADINGS.values(), "Gain when reversed"])

    @property
    def method_caption(self) -> str:
        rows = "with the held-out examples too" if self.examples.split is None else "on your training examples"
        return (
            f"Accuracy in percent on {self.comparison['examples'].max():,} held-out examples, with 95% margins. BASE "
            f"is plain training, and SD-HC+ is not from the paper. The exported model is "
            f"{METHODS[self.classifier.method].label}, trained anew {rows}."
        )

    def to_pandas(self) -> pd.DataFrame:
        """Every row as it was written, with its mode; that is empty for a row that was left out."""
        target = self.examples.target.codes
        first_mode_of_class = np.searchsorted(pd.factorize(self.mode_table["class"])[0], np.arange(target.max() + 1))
        names = np.append(self.mode_table["mode"].to_numpy()[first_mode_of_class[target] + self.modes], "")
        if self.prepared is None:
            return pd.DataFrame({"mode": names[:-1]})
        return self.prepared.table.export({"mode": names[self.prepared.example_of_rows]})

    def to_dict(self) -> dict[str, Any]:
        """JSON values."""
        return {
            **self.sizes,
            "verdict": self.verdict,
            "headline": self.headline,
            "advice": self.advice,
            "classes": list(self.examples.target.names),
            "nuisance_values": list(self.examples.nuisance.names),
            "attribute_correlation": asdict(self.evidence.attribute),
            "hidden_correlation": asdict(self.evidence.hidden),
            "discovery": DISCOVERIES[TABLE.discovery].label.lower(),
            "modes": self.mode_table.to_dict("records"),
            "methods": self.comparison.to_dict("records"),
            "exported_method": self.classifier.method,
            "set_aside": self.prepared.set_aside if self.prepared else {},
            "notes": self.notes,
            "seed": self.seed,
        }

    @property
    def model(self) -> Run:
        """The classifier, with the featurizer that makes its features from a table. `sdhc.predict` applies it."""
        extras: dict[str, Any] = {"target": self.examples.target_name, "verdict": self.verdict}
        if self.prepared is not None:
            extras["recipe"] = self.prepared.featurizer.model_dump(mode="json")
        return self.classifier.to_run(extras)

    def save_model(self, path: str | Path) -> Path:
        return checkpoint.save(self.model, path)

    def __repr__(self) -> str:
        return f"{self.title}. {self.headline} {self.advice}"
