"""Pictures and figures for photographs."""

import math
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from sdhc.auditing import Audit
from sdhc.data.photos.composites import BREEDS
from sdhc.plots import theme
from sdhc.readers.images import encode

_GAP_PIXELS = 2
_OPAQUE = 255


def contact_sheet(pictures: Sequence[np.ndarray], across: int) -> np.ndarray:
    """Equal RGB pictures as one RGBA picture, `across` to a row, with clear gaps that suit any background."""
    side = len(pictures[0])
    stride = side + _GAP_PIXELS
    rows = math.ceil(len(pictures) / across)
    sheet = np.zeros((rows * stride, across * stride, 4), np.uint8)
    for index, picture in enumerate(pictures):
        top = index // across * stride
        left = index % across * stride
        tile = sheet[top : top + side, left : left + side]
        tile[..., :3] = picture
        tile[..., 3] = _OPAQUE
    return sheet


def mode_sheets(audit: Audit) -> dict[str, bytes]:
    """A PNG of each mode's images, by the mode's name; none unless the audit was of images."""
    return {
        name: encode(contact_sheet(list(pictures), across=4))
        for name, pictures in zip(audit.mode_table["mode"], audit.pictures, strict=False)
    }


def breeds_by_mode(match: Sequence[Sequence[int]]) -> go.Figure:
    """How many dogs of each breed each discovered mode holds."""
    counts = np.array(match)
    heatmap = go.Heatmap(
        z=np.where(counts, counts, np.nan),
        hoverongaps=False,
        x=[str(mode + 1) for mode in range(counts.shape[1])],
        y=list(BREEDS),
        text=np.where(counts, counts.astype(str), ""),
        texttemplate="%{text}",
        colorscale=["#EAF3F9", theme.PALETTE[0]],
        showscale=False,
        xgap=2,
        ygap=2,
        hovertemplate="%{y}, mode %{x}: %{z} dogs<extra></extra>",
    )
    figure = theme.styled(go.Figure(heatmap), x="Discovered mode")
    return figure.update_xaxes(type="category", showgrid=False).update_yaxes(autorange="reversed", showgrid=False)
