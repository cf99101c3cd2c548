"""The data set table."""

from sdhc.data.coloured import CFASHION, CMNIST
from sdhc.data.dataset import DataSpec
from sdhc.data.photos.canine import CANINE_BG, CANINE_BG_PIXELS
from sdhc.data.sensors.sets import HHAR, MFD, REALWORLD, UCI_HAR
from sdhc.data.tables.dataset import TABLE
from sdhc.data.toy import TOY
from sdhc.data.toy4 import TOY4
from sdhc.registry import Registry

DATASETS = Registry[DataSpec](
    "data set",
    {
        "toy": TOY,
        "toy4": TOY4,
        "cmnist": CMNIST,
        "cfashion": CFASHION,
        "canine-bg": CANINE_BG,
        "canine-bg-pixels": CANINE_BG_PIXELS,
        "uci-har": UCI_HAR,
        "realworld": REALWORLD,
        "hhar": HHAR,
        "mfd": MFD,
        "table": TABLE,
    },
)
