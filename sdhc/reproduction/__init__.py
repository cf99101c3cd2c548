"""The list of what `sdhc reproduce` reproduces. A data set joins a table or figure with one more entry.

An `Entry` says what to run, an `Outcome` holds its scores, and `verdicts` judges its claims. The three `*_study`
modules stand apart from these: they hold the comparisons that the app's Sensors and Photos pages show.
"""

from sdhc.reproduction import figure_entries, sensor_and_photo_entries, table_entries
from sdhc.reproduction.entry import Entry

IMAGES = ("cmnist", "cfashion")
TOY_AND_CMNIST = ("toy", "cmnist")

ENTRIES: tuple[Entry, ...] = (
    *map(table_entries.baselines, IMAGES),
    *map(table_entries.variants, IMAGES),
    *map(table_entries.disentanglement, IMAGES),
    table_entries.pretrainings("cmnist", best_in_paper="beta-vae"),
    table_entries.pretrainings("cfashion", best_in_paper="ae"),
    *map(table_entries.four_attributes, (3, 2, 1)),
    table_entries.all_tests("table-19", "cmnist"),
    table_entries.all_tests("table-20", "cfashion"),
    *map(figure_entries.noise, TOY_AND_CMNIST),
    *map(figure_entries.correlation, TOY_AND_CMNIST),
    figure_entries.boundaries(),
    *map(figure_entries.clustering, TOY_AND_CMNIST),
    *map(figure_entries.assignments, TOY_AND_CMNIST),
    *map(figure_entries.supervision, IMAGES),
    figure_entries.mode_count("toy", true_count=3),
    figure_entries.mode_count("cmnist", true_count=2),
    *map(figure_entries.mode_weight, TOY_AND_CMNIST),
    *map(table_entries.beyond_the_paper, IMAGES),
    *sensor_and_photo_entries.ENTRIES,
)
