"""`NGReservoir` as a PyTorch module, with resdag's interface and derivatives of every order."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from ._checks import Array, check_int
from .estimators import ng_reservoir

__all__ = ["NGReservoir", "NGReservoirLayer"]


class NGReservoir(torch.nn.Module):
    """`echocast.NGReservoir` for tensors. It has no parameters, and gradients flow through it.

    Features and first gradients on the CPU come from the kernels, in float64. Higher and
    forward-mode derivatives, `torch.func`, tracing and other devices use PyTorch's own operations.

    Parameters
    ----------
    input_dim : int
        The number of channels.
    k : int, default=2
        The number of delay taps: the current row and `k - 1` earlier ones.
    s : int, default=1
        The rows between taps.
    p : int, default=2
        The degree of the monomials of the taps.
    cumulative : bool, default=False
        Include the monomials of every degree up to `p`, not those of `p` alone.
    include_constant : bool, default=True
        Include the constant feature 1.
    include_linear : bool, default=True
        Include the taps themselves.

    Attributes
    ----------
    feature_dim, output_size : int
        The number of features of a row.
    warmup_length, state_size : int
        `(k - 1) * s`, the length of the delay buffer.
    state : Tensor of shape (batch, warmup_length, channels) or None
        The delay buffer: the last rows, oldest first. None while it is empty.
    detach_state_between_calls : bool
        True at first. Set it to False for gradients to reach the inputs of earlier calls.

    Examples
    --------
    >>> import torch
    >>> from echocast.torch import NGReservoir
    >>> x = torch.tensor([[[3.0]]], requires_grad=True)
    >>> features = NGReservoir(1, k=1)(x)  # 1, x, x^2
    >>> features.tolist()
    [[[1.0, 3.0, 9.0]]]
    >>> features.sum().backward()
    >>> x.grad.item()  # 1 + 2 x
    7.0
    """

    state: Tensor | None
    _factors: Tensor
    _like: Tensor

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
        self.input_dim, self.k, self.s, self.p = check_int("input_dim", input_dim), k, s, p
        self.cumulative = cumulative
        self.include_constant, self.include_linear = include_constant, include_linear
        self._arrays = ng_reservoir.NGReservoir(
            input_dim, k, s, p, cumulative, include_constant, include_linear
        )
        self._block = self._arrays._build(input_dim)
        self.feature_dim = self.output_size = self._block.kernel.size
        self.warmup_length = self.state_size = self._block.warmup_length
        self.detach_state_between_calls, self._state_was_set = True, False
        # Each feature is a product of p variables, where the last variable is the constant 1.
        factors = [term + (k * input_dim,) * (p - len(term)) for term in self._block.terms()]
        self.register_buffer("_factors", torch.tensor(factors).T, persistent=False)
        self.register_buffer("_like", torch.empty(0), persistent=False)  # follows `to`
        self.register_buffer("state", None, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """The features of x, continuing from the rows of the last call.

        Parameters
        ----------
        x : Tensor of shape (batch, time, channels)
            The next rows of each sequence. Another batch size starts from an empty buffer, or is
            an error after `set_state`.

        Returns
        -------
        Tensor of shape (batch, time, feature_dim)
            The features of each row.
        """
        state, batch = self.state, x.shape[0]
        if state is None or (state.shape[0] != batch and not self._state_was_set):
            state = self._zeros(batch, x)
        features, state = self._advance(x, state, self.detach_state_between_calls)
        self._keep(state, was_set=False)
        return features

    def forward_stateless(self, inputs: Sequence[Tensor], state: Tensor) -> tuple[Tensor, Tensor]:
        """As `forward`, from a given delay buffer. The module's own state is not used or changed.

        Parameters
        ----------
        inputs : list of one Tensor of shape (batch, time, channels)
            The rows, as `[x]`.
        state : Tensor of shape (batch, warmup_length, channels)
            The rows before them.

        Returns
        -------
        features : Tensor of shape (batch, time, feature_dim)
            The features of each row.
        state : Tensor
            The buffer for the next call.
        """
        (x,) = inputs
        return self._advance(x, state, detach=False)

    def step_stateless(self, inputs: Sequence[Tensor], state: Tensor) -> tuple[Tensor, Tensor]:
        """As `forward_stateless`, for one row.

        Parameters
        ----------
        inputs : list of one Tensor of shape (batch, channels)
            The row of each sequence, as `[x]`.
        state : Tensor of shape (batch, warmup_length, channels)
            The rows before it.

        Returns
        -------
        features : Tensor of shape (batch, feature_dim)
            The features of the row.
        state : Tensor
            The buffer for the next call.
        """
        features, state = self.forward_stateless([row[:, None] for row in inputs], state)
        return features[:, 0], state

    def get_state(self) -> Tensor | None:
        """A copy of the delay buffer.

        Returns
        -------
        Tensor of shape (batch, warmup_length, channels) or None
            The last rows, oldest first. None while the buffer is empty.
        """
        return None if self.state is None else self.state.clone()

    def set_state(self, state: Tensor) -> None:
        """Makes the next call continue from a copy of `state`.

        Parameters
        ----------
        state : Tensor of shape (batch, warmup_length, channels)
            The last rows, oldest first. The next call must have this batch size.
        """
        self._arrays._check_state(state.shape)
        self._keep(state.clone(), was_set=True)

    def reset_state(self, batch_size: int | None = None) -> None:
        """Empties the delay buffer.

        Parameters
        ----------
        batch_size : int, optional
            Fill it with zeros for this many sequences. Without it, the state becomes None.
        """
        like = self._like if self.state is None else self.state
        self.state = None if batch_size is None else self._zeros(batch_size, like)
        self._state_was_set = False

    def set_random_state(
        self,
        batch_size: int | None = None,
        device: torch.device | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        """Fills the delay buffer with standard normal draws.

        The arguments are used only if there is no buffer yet.

        Parameters
        ----------
        batch_size : int, optional
            The number of sequences. It is needed if there is no buffer.
        device : torch.device, optional
            Where to keep the buffer. None is the module's device.
        dtype : torch.dtype, optional
            Its type. None is the module's.
        """
        if self.state is not None:
            self.state = torch.randn_like(self.state)
        elif batch_size is None:
            raise RuntimeError("the state is not initialised; pass batch_size")
        else:
            zeros = self._zeros(batch_size, self._like)
            self._keep(torch.randn_like(zeros, device=device, dtype=dtype), was_set=False)

    def extra_repr(self) -> str:
        """The settings that PyTorch prints with the module.

        Returns
        -------
        str
            `input_dim`, `k`, `s` and `p`.
        """
        return f"input_dim={self.input_dim}, k={self.k}, s={self.s}, p={self.p}"

    def _advance(self, x: Tensor, state: Tensor, detach: bool) -> tuple[Tensor, Tensor]:
        self._arrays._check_rows(x.shape)
        self._arrays._check_state(state.shape)
        if state.shape[0] != x.shape[0]:
            raise RuntimeError(
                f"the state has a batch size of {len(state)}, but x has {len(x)}; "
                "set another or call reset_state()"
            )
        if not x.is_floating_point():
            x = x.to(torch.result_type(x, 1.0))
        state = state.to(x)
        if not _kernels_can_read(state, x):
            rows = torch.cat([state, x], dim=1)
            return self._formula(rows), rows[:, x.shape[1] :].clone()
        threads = torch.get_num_threads()
        values, buffer = ng_reservoir.continued(self._block, _array(x), _array(state), threads)
        features = _Features.apply(state, x, self, values)
        if detach:
            return features, torch.from_numpy(buffer).to(x)
        return features, torch.cat([state, x], dim=1)[:, x.shape[1] :].clone()

    def _zeros(self, batch_size: int, like: Tensor) -> Tensor:
        return like.new_zeros(batch_size, self.warmup_length, self.input_dim)

    def _keep(self, state: Tensor, was_set: bool) -> None:
        detach = self.detach_state_between_calls and state.grad_fn is not None
        # As `self.state = ...`, which takes as long as the features of a short sequence.
        self._buffers["state"] = state.detach() if detach else state
        vars(self)["_state_was_set"] = was_set

    def _formula(self, rows: Tensor) -> Tensor:
        """The features in PyTorch's own operations, of rows that begin with the delay buffer."""
        steps = rows.shape[1] - self.warmup_length
        taps = [rows.narrow(1, self.warmup_length - tap * self.s, steps) for tap in range(self.k)]
        variables = torch.cat([*taps, torch.ones_like(taps[0][..., :1])], dim=2)
        return reduce(torch.mul, [variables.index_select(2, factor) for factor in self._factors])


NGReservoirLayer = NGReservoir
"""Another name for `NGReservoir`, as in resdag."""


class _Features(torch.autograd.Function):
    """Ties the `values` that the kernels found to the state and the rows that they came from."""

    @staticmethod
    def forward(ctx: Any, state: Tensor, x: Tensor, layer: NGReservoir, values: Array) -> Tensor:
        ctx.save_for_backward(state, x)
        ctx.layer = layer
        return torch.from_numpy(values).to(x)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        state, x = ctx.saved_tensors
        depth, differentiable = state.shape[1], torch.is_grad_enabled()  # by create_graph=True
        if not differentiable and _kernels_can_read(upstream):
            rows, kernel = np.concatenate([_array(state), _array(x)], 1), ctx.layer._block.kernel
            values = kernel.backward(rows, _array(upstream), torch.get_num_threads())
            of_state = torch.from_numpy(values[:, :depth]) if ctx.needs_input_grad[0] else None
            return of_state, torch.from_numpy(values[:, depth:]), None, None  # autograd casts them
        with torch.enable_grad():
            joined = torch.cat([state, x], dim=1)
            features = ctx.layer._formula(joined)
        (gradient,) = torch.autograd.grad(features, joined, upstream, create_graph=differentiable)
        return gradient[:, :depth], gradient[:, depth:], None, None


def _kernels_can_read(*tensors: Tensor) -> bool:
    """Whether these are plain numbers in memory, and nothing but autograd follows their use."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    # PyTorch has no public test for a transform of torch.func, nor for a batch of gradients.
    return not torch._C._are_functorch_transforms_active() and all(
        tensor.is_cpu
        and not tensor.is_complex()
        and torch._C._has_storage(tensor)
        and forward_ad.unpack_dual(tensor).tangent is None
        for tensor in tensors
    )


def _array(tensor: Tensor) -> Any:
    return (tensor if tensor.dtype == torch.float64 else tensor.detach().double()).numpy(force=True)
