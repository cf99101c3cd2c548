"""ResNet-18 as an encoder to train whole. It needs the `images` extra, and a GPU to be quick."""

from torch import Tensor, nn

from sdhc.data.photos.pretrained import RESNET, load_pretrained, normalise
from sdhc.errors import import_extra


class ResNet18(nn.Module):
    """Maps pixels of 0 to 255 in (rows, 3, side, side) to (rows, 512), from ImageNet's weights or from random ones."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        transformers = import_extra("transformers", "images")
        if pretrained:
            self.resnet = load_pretrained(RESNET).train()
        else:
            architecture = {"depths": [2, 2, 2, 2], "hidden_sizes": [64, 128, 256, 512], "layer_type": "basic"}
            self.resnet = transformers.ResNetModel(transformers.ResNetConfig(**architecture))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.resnet(normalise(pixels)).pooler_output.flatten(1)
