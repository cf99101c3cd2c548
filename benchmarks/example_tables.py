"""Write the two made-up tables in assets/examples: `python -m benchmarks.example_tables`."""

import numpy as np
import pandas as pd

from sdhc.paths import ASSETS


def pumps(usual_plant_share: float, rows: int = 1600) -> pd.DataFrame:
    """Pumps run at part or full load, which nobody recorded.

    A fault and a higher load both add vibration, and one plant is much warmer than the other. Each pairing of condition
    and load is found mostly at one plant: `usual_plant_share` of the time, so 0.5 is no hidden correlation.
    """
    rng = np.random.default_rng(0)
    faulty, loaded = rng.random((2, rows)) < 0.5
    south = rng.random(rows) < np.where(faulty != loaded, usual_plant_share, 1 - usual_plant_share)
    frame = pd.DataFrame(
        {
            "reading_id": np.arange(1001, 1001 + rows),
            "vibration_mm_s": rng.normal(3 + 1.3 * faulty + 2.8 * loaded, 0.55).round(2),
            "current_a": rng.normal(18 + 1.6 * faulty + 3.5 * loaded, 1.6).round(1),
            "casing_temp_c": rng.normal(41 + 14 * south, 2.5).round(1),
            "humidity_pct": rng.normal(62 - 16 * south, 7).round(),
            "pressure_bar": rng.normal(4.2, 0.3, rows).round(2),
            "shift": rng.choice(["day", "night"], rows),
            "plant": np.where(south, "south", "north"),
            "condition": np.where(faulty, "faulty", "healthy"),
        }
    )
    frame.loc[rng.random(rows) < 0.02, "pressure_bar"] = np.nan
    return frame


if __name__ == "__main__":
    for name, share in (("pumps", 0.9), ("pumps-uncorrelated", 0.5)):
        pumps(share).to_csv(ASSETS / "examples" / f"{name}.csv", index=False, lineterminator="\n")
