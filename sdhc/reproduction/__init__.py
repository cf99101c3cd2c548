"""The table of what `sdhc reproduce` reproduces. A data set joins a table or figure with one more entry."""

from sdhc.reproduction import figures, sensors_and_photos, tables
from sdhc.reproduction.entry import Entry

IMAGES = ("cmnist", "cfashion")

ENTRIES: tuple[Entry, ...] = (
    *map(tables.baselines, IMAGES),
    *map(tables.variants, IMAGES),
    *map(tables.disentanglement, IMAGES),
    tables.pretrainings("cmnist", best="beta-vae"),
    tables.pretrainings("cfashion", best="ae"),
    *map(tables.four_attributes, (3, 2, 1)),
    tables.all_tests("table-19", "cmnist"),
    tables.all_tests("table-20", "cfashion"),
    *(draw(data) for draw in (figures.noise, figures.correlation) for data in ("toy", "cmnist")),
    figures.boundaries(),
    *(draw(data) for draw in (figures.clustering, figures.assignments) for data in ("toy", "cmnist")),
    *map(figures.supervision, IMAGES),
    figures.mode_count("toy", true=3),
    figures.mode_count("cmnist", true=2),
    *map(figures.mode_weight, ("toy", "cmnist")),
    *map(tables.ours, IMAGES),
    *sensors_and_photos.ENTRIES,
)
