"""Two ways to tell the dog from the rest of its photograph. Neither sees a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sdhc.data.photos.pretrained import channels_first, normalise

_BATCH = 8
_LDA_ROUNDS = 3
_LDA_SHRINKAGE = 0.3
_SCORE_STD = 4
"""The probe's scores are scaled to this spread, which sets how sharp their sigmoid is."""
_DILATIONS = (1, 2, 4, 8)
_MASK_THRESHOLD = 0.6
"""Patches on the outline count as dog, so cutting above one half trims the halo that they leave."""
_EDGE_STEEPNESS = 8


@torch.inference_mode()
def patch_features(dino: Any, pictures: Sequence[np.ndarray]) -> Tensor:
    """DINOv2's features of each 14-pixel patch: (pictures, rows, columns, width)."""
    batches = normalise(channels_first(pictures)).to(dino.device).split(_BATCH)
    tokens = torch.cat([dino(batch).last_hidden_state[:, 1:] for batch in batches])
    return tokens.unflatten(1, (pictures[0].shape[0] // dino.config.patch_size, -1))


def fit_subject_probe(patches: Tensor) -> Tensor:
    """Weights, then a bias, that score a patch above zero where it shows the photographs' common subject.

    The first principal component of DINOv2's patches parts subject from surroundings (Oquab et al., 2023).
    The subject is the side that is commoner in the middle, and a few rounds of linear discriminant analysis
    sharpen the boundary.
    """
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    rows = patches.flatten(0, 2).cpu()
    first_component = torch.linalg.eigh(rows.T.cov()).eigenvectors[:, -1]
    projection = (rows - rows.mean(0)) @ first_component
    margin = patches.shape[1] // 4
    in_the_middle = projection.view(patches.shape[:3])[:, margin:-margin, margin:-margin]
    is_subject = (projection * in_the_middle.mean() > 0).numpy()
    for _ in range(_LDA_ROUNDS):
        probe = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=_LDA_SHRINKAGE).fit(rows.numpy(), is_subject)
        is_subject = probe.predict(rows.numpy())
    scale = _SCORE_STD / probe.decision_function(rows.numpy()).std()
    return torch.tensor(np.append(probe.coef_, probe.intercept_) * scale, dtype=torch.float32)


def follow_edges(picture: Tensor, mask: Tensor, rounds: int = 8) -> Tensor:
    """Move a blurred mask's boundary to the picture's edges, by averaging it over neighbours of like colour.

    This is the pixel-adaptive refinement of Araslanov and Roth (2020). Both tensors are (1, channels, side, side).
    """

    def neighbours(x: Tensor) -> Tensor:
        rings = [F.unfold(F.pad(x, (gap,) * 4, mode="replicate"), 3, dilation=gap) for gap in _DILATIONS]
        return torch.cat([ring.view(1, x.shape[1], 9, *x.shape[2:]) for ring in rings], dim=2)

    neighbour_colours = neighbours(picture)
    local_scale = 1e-4 + 0.1 * neighbour_colours.std(2, keepdim=True)
    colour_distance = (neighbour_colours - picture[:, :, None]).abs() / local_scale
    weights = (-colour_distance.mean(1, keepdim=True)).softmax(2)
    for _ in range(rounds):
        mask = (neighbours(mask) * weights).sum(2)
    return mask


@dataclass(frozen=True)
class DinoCutter:
    """The light default: a linear probe on DINOv2's patches, refined along the picture's edges."""

    dino: Any
    probe: Tensor

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        side = len(picture)
        weights = self.probe[:-1]
        bias = self.probe[-1]
        scores = patch_features(self.dino, [picture]).cpu() @ weights + bias
        coarse = F.interpolate(scores[None].sigmoid(), side // 2, mode="bicubic").clamp(0, 1)
        half_size_picture = F.avg_pool2d(channels_first([picture]) / 255, 2)
        refined = follow_edges(half_size_picture, coarse)
        soft_mask = F.interpolate(refined, side, mode="bilinear")[0, 0]
        return ((soft_mask - _MASK_THRESHOLD) * _EDGE_STEEPNESS + 0.5).clamp(0, 1).numpy()


@dataclass(frozen=True)
class SamCutter:
    """Segment Anything (Kirillov et al., 2023), prompted with the light mask's box.

    The paper picks among SAM's masks with CLIP. This picks the one that overlaps the light mask most.
    """

    sam: Any
    rough: DinoCutter

    @torch.inference_mode()
    def __call__(self, picture: np.ndarray) -> np.ndarray:
        rough = torch.from_numpy(self.rough(picture)) > 0.5
        if not rough.any():
            return rough.float().numpy()
        side = len(picture)
        sam_side = self.sam.config.vision_config.image_size
        points = rough.nonzero().flip(1) * (sam_side / side)
        box = torch.cat([points.amin(0), points.amax(0)]).view(1, 1, 4)
        pixels = F.interpolate(normalise(channels_first([picture])), sam_side, mode="bilinear")
        logits = self.sam(pixel_values=pixels.to(self.sam.device), input_boxes=box.to(self.sam.device)).pred_masks
        masks = F.interpolate(logits[0].cpu(), side, mode="bilinear")[0] > 0
        intersection_over_union = (masks & rough).sum((1, 2)) / (masks | rough).sum((1, 2))
        return masks[intersection_over_union.argmax()].float().numpy()
