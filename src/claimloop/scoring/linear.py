"""Dense layers for inference, where nearly all of a model's time goes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Matrix libraries switch to kernels that round differently when given fewer rows than this.
MIN_ROWS = 16
TYPICAL_ROWS = 1024


def has_onednn() -> bool:
    """Whether oneDNN's x86 kernels are there. Unlike torch's default, MKL, they use AVX-512 on AMD too."""
    return (
        torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
    )


class Dense(nn.Module):
    """Linear layers side by side, then optionally GELU. On x86 the weights are laid out once for oneDNN."""

    def __init__(self, *parts: nn.Linear, gelu: bool = False) -> None:
        super().__init__()
        weight = torch.cat([part.weight.detach() for part in parts])
        self._bias = None if parts[0].bias is None else torch.cat([part.bias.detach() for part in parts])
        self._gelu = gelu
        self._packed = weight.is_cpu and weight.dtype == torch.float32 and has_onednn()
        self._weight = (
            torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS) if self._packed else weight
        )

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1]).contiguous()
        count = len(rows)
        if count < MIN_ROWS:
            rows = functional.pad(rows, (0, 0, 0, MIN_ROWS - count))
        return self._multiply(rows)[:count].view(*inputs.shape[:-1], -1)

    def _multiply(self, rows: Tensor) -> Tensor:
        if self._packed:
            activation, variant = ("gelu", "none") if self._gelu else ("none", "")
            return torch.ops.mkldnn._linear_pointwise(rows, self._weight, self._bias, activation, [], variant)
        product = functional.linear(rows, self._weight, self._bias)
        return functional.gelu(product) if self._gelu else product


def swap_linears(module: nn.Module) -> None:
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, Dense(child))
        else:
            swap_linears(child)
