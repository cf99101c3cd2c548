import copy

import pytest
import torch
from torch import nn

from sdhc.networks.critic import critic_logits
from sdhc.networks.mlp import mlp
from sdhc.networks.stacked import LoopedStack, MixedWidthStack, StackedHead, stack

SHAPE = torch.Size([2, 3])
BUILDERS = {
    "tanh": lambda: mlp(SHAPE, 8, nn.Tanh),
    "batch norm": lambda: mlp(SHAPE, 8, batch_norm=True),
    "convolution": lambda: nn.Sequential(nn.Conv1d(2, 4, 2), nn.Flatten()),
}


@pytest.mark.parametrize("name", BUILDERS)
def test_a_stack_matches_plain_layers_in_outputs_gradients_and_statistics(name):
    torch.manual_seed(0)
    members = [BUILDERS[name]() for _ in range(3)]
    plain, stacked = copy.deepcopy(members), stack(members)
    assert isinstance(stacked, LoopedStack) == (name == "convolution")
    x, wanted = torch.randn(3, 10, *SHAPE), torch.randn(3, 10, 8)
    outputs = [torch.stack([one(rows) for one, rows in zip(plain, x, strict=True)]), stacked(x)]
    torch.testing.assert_close(*outputs)
    for output, module in zip(outputs, (nn.ModuleList(plain), stacked), strict=True):
        (output * wanted).sum().backward()
        for parameter in module.parameters():
            parameter.data -= parameter.grad
    # The members share the stack's memory, so equal weights after this step mean equal gradients.
    for one, member in zip(plain, members, strict=True):
        for key, value in one.state_dict().items():
            if "num_batches" not in key:
                torch.testing.assert_close(member.state_dict()[key], value, atol=1e-4, rtol=1e-4)


def test_a_padded_head_gives_no_probability_to_classes_that_it_lacks():
    layers, z = [nn.Linear(4, 2), nn.Linear(4, 5)], torch.randn(2, 7, 4)
    expected, found = layers[0](z[0]).log_softmax(1), StackedHead(layers)(z)
    torch.testing.assert_close(found[0, :2].T, expected)
    assert found[0, 2:].exp().sum() == 0


def test_encoders_of_two_widths_keep_their_places():
    widths, x = [8, 3, 8], torch.randn(3, 5, *SHAPE)
    encoders = [mlp(SHAPE, width) for width in widths]
    z = MixedWidthStack(encoders, widths, torch.device("cpu"))(x)
    for at, width in enumerate(widths):
        torch.testing.assert_close(z[at, :, :width], encoders[at](x[at]))
    assert not z[1, :, 3:].any()


def test_the_critics_own_backward_pass_is_autograds():
    hidden, weight, bias = (torch.randn(shape, requires_grad=True) for shape in [(3, 7, 9), (3, 9, 1), (3, 1, 1)])
    ours = critic_logits(hidden, weight, bias)
    plain = hidden @ weight + bias
    upstream = torch.randn(3, 7, 1)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(logits, (hidden, weight, bias), upstream) for logits in (ours, plain))
    )
