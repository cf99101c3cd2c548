"""Measure a sensor set over its folds, on seed 0.

python benchmarks/sensors.py FOLDER [--data uci-har] [--ship]
"""

import argparse

from sdhc.progress import ignore_progress
from sdhc.reproduction.dataset_study import METHODS
from sdhc.reproduction.sensor_study import study_sensors
from sdhc.runs.request import Request


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="holds the official files")
    parser.add_argument("--data", default="uci-har")
    parser.add_argument("--ship", action="store_true", help="rewrite the Sensors page's shipped results")
    arguments = parser.parse_args()
    request = Request(data=arguments.data, methods=METHODS, source=arguments.source)
    study = study_sensors(ignore_progress, request)
    print(
        study.comparison.to_pandas().pivot_table(values="accuracy", index="method", columns="fold", sort=False).round(3)
    )
    print(study.against_base("accuracy").round(3))
    if arguments.ship:
        study.ship(arguments.data)


if __name__ == "__main__":
    main()
