"""The data set table."""

from sdhc.data.coloured import CFASHION, CMNIST
from sdhc.data.dataset import DataSpec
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
    },
)
