"""`NGReservoir` as a PyTorch module, with gradients. The kernels run on the CPU in float64."""

from typing import Any

import numpy as np
import torch
from torch.autograd.function import once_differentiable

from .estimators import ng_reservoir

__all__ = ["NGReservoir"]


class NGReservoir(torch.nn.Module):
    """`echocast.NGReservoir` for tensors. It has no parameters, and gradients flow through it.

    The delay buffer carries values from call to call, but not gradients.
    """

    def __init__(
        self,
        input_dim: int,
        k: int = 2,
        s: int = 1,
        p: int = 2,
        cumulative: bool = False,
        include_constant: bool = True,
        include_linear: bool = True,
    ) -> None:
        super().__init__()
        self.block = ng_reservoir.NGReservoir(
            input_dim, k, s, p, cumulative, include_constant, include_linear
        )
        self.input_dim, self.k, self.s, self.p = input_dim, k, s, p
        self.cumulative = cumulative
        self.include_constant, self.include_linear = include_constant, include_linear
        self.feature_dim, self.warmup_length = self.block.feature_dim, self.block.warmup_length
        self._like = torch.empty(0)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """(batch, time, input_dim) to (batch, time, feature_dim)."""
        if not x.is_floating_point():
            x = x.to(torch.get_default_dtype())
        output = _Features.apply(x, self.block)
        self._like = x.new_empty(0)
        return output

    @property
    def state(self) -> torch.Tensor | None:
        return self.get_state()

    def get_state(self) -> torch.Tensor | None:
        state = self.block.get_state()
        return None if state is None else torch.from_numpy(state).to(self._like)

    def set_state(self, state: torch.Tensor) -> None:
        self.block.set_state(_array(state))
        self._like = state.new_empty(0)

    def reset_state(self, batch_size: int | None = None) -> None:
        self.block.reset_state(batch_size)

    def extra_repr(self) -> str:
        return f"input_dim={self.input_dim}, k={self.k}, s={self.s}, p={self.p}"


class _Features(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, block: ng_reservoir.NGReservoir) -> torch.Tensor:
        ctx.save_for_backward(x)
        output, ctx.buffer, ctx.kernel = block._run(_array(x), torch.get_num_threads())
        return torch.from_numpy(output).to(x)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: torch.Tensor) -> tuple[torch.Tensor, None]:
        (x,) = ctx.saved_tensors
        rows = np.concatenate([ctx.buffer, _array(x)], axis=1)
        gradient = ctx.kernel.backward(rows, _array(upstream), torch.get_num_threads())
        return torch.from_numpy(gradient[:, ctx.buffer.shape[1] :]).to(x), None


def _array(tensor: torch.Tensor) -> Any:
    return tensor.detach().to("cpu", torch.float64).numpy()
