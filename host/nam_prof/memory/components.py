"""The pieces that several architectures share: convolutions, activations and input history."""

from dataclasses import dataclass, replace

from nam_prof.memory import sizeof
from nam_prof.memory.fields import Field
from nam_prof.memory.heap import (
    Cost,
    block,
    buffer_matrix,
    buffer_vector,
    power_of_two,
    weight_matrix,
    weight_vector,
)

_ACTIVATIONS = (
    *("Tanh", "Hardtanh", "Fasttanh", "ReLU", "LeakyReLU", "PReLU", "Sigmoid", "SiLU"),
    *("Hardswish", "LeakyHardtanh", "LeakyHardTanh", "Softsign"),
)
_INPUT_BUFFER_SAFETY_FACTOR = 32  # NAM/dsp.cpp


@dataclass(frozen=True)
class Conv:
    """The shape of a convolution, which the library holds as a Conv1x1 or a Conv1D."""

    in_channels: int
    out_channels: int
    bias: bool
    groups: int = 1
    kernel_size: int = 1
    dilation: int = 1

    @property
    def lookback(self) -> int:
        return (self.kernel_size - 1) * self.dilation

    @property
    def work(self) -> Cost:
        """Its weights in the file and its arithmetic, however it is held."""
        products = self.kernel_size * self.in_channels * self.out_channels // self.groups
        return Cost(weight_count=products + self._biases, multiply_adds=products)

    def layer_name(self, index: int) -> str:
        return f"layer {index} (kernel {self.kernel_size}, dilation {self.dilation})"

    def in_groups(self, groups: Field) -> "Conv":
        count = groups.integer()
        if self.in_channels % count or self.out_channels % count:
            groups.expected(
                f"a divisor of {self.in_channels:,} input and {self.out_channels:,} output channels"
            )
        return replace(self, groups=count)

    def as_1x1(self, frames: int) -> Cost:
        return (
            self.work
            + weight_matrix(self._floats_per_tap) * self.kernel_size
            + weight_matrix(self._biases)
            + buffer_matrix(self.out_channels * frames)
        )

    def as_1d(self, frames: int) -> Cost:
        """All but the ring buffer: a list of taps, and one column of cached prewarm state, more."""
        tap_bytes = sizeof.EIGEN_VECTOR if self._is_depthwise else sizeof.EIGEN_MATRIX
        taps = block(self.kernel_size * tap_bytes)
        return self.as_1x1(frames) + taps + buffer_matrix(self.in_channels)

    def ring_buffer(self, frames: int) -> Cost:
        return buffer_matrix(self.in_channels * (2 * self.lookback + frames) if frames else 0)

    @property
    def _biases(self) -> int:
        return self.out_channels if self.bias else 0

    @property
    def _is_depthwise(self) -> bool:
        return self.groups == self.in_channels == self.out_channels

    @property
    def _floats_per_tap(self) -> int:
        """Other groupings are stored as a full matrix, with zeros off the diagonal blocks."""
        return self.in_channels if self._is_depthwise else self.in_channels * self.out_channels


@dataclass(frozen=True)
class Activation:
    """Most activations are shared and cost nothing. Those with parameters are made per use."""

    cost: Cost
    listed_slopes: int = 0


def read_activation(field: Field) -> Activation:
    if not isinstance(field.value, str | dict):
        field.expected("the name of an activation, or an object")
    has_parameters = isinstance(field.value, dict)
    name = (field["type"] if has_parameters else field).choice(_ACTIVATIONS)
    if name == "PReLU":
        listed = has_parameters and "negative_slopes" in field and "negative_slope" not in field
        slopes = field["negative_slopes"].count_numbers() if listed else 0
        return Activation(block(sizeof.PRELU) + weight_vector(slopes or 1), slopes)
    if name == "LeakyReLU" and has_parameters:
        field.get("negative_slope", 0).number()
        return Activation(block(sizeof.LEAKY_RELU))
    if name.lower() == "leakyhardtanh":
        return Activation(block(sizeof.LEAKY_HARDTANH))
    return Activation(Cost())


@dataclass(frozen=True)
class History:
    """nam::Buffer, the base of ConvNet and Linear. It grows when the first block is processed."""

    in_channels: int
    out_channels: int
    lookback: int

    def length(self, frames: int) -> int:
        needed = self.lookback + _INPUT_BUFFER_SAFETY_FACTOR * frames
        return self._first_length if needed <= self._first_length else power_of_two(needed)

    def cost(self, frames: int) -> Cost:
        capacity = self.length(frames)
        if capacity > self._first_length:  # std::vector at least doubles when it grows
            capacity = max(capacity, 2 * self._first_length)
        return (
            block(self.in_channels * sizeof.VECTOR)
            + buffer_vector(capacity) * self.in_channels
            + block(self.out_channels * sizeof.VECTOR)
            + buffer_vector(frames) * self.out_channels
        )

    @property
    def _first_length(self) -> int:
        return _INPUT_BUFFER_SAFETY_FACTOR * self.lookback


def read_channels(config: Field) -> tuple[int, int]:
    """A model's input and output channels. Most files are mono, and leave them out."""
    return config.get("in_channels", 1).integer(), config.get("out_channels", 1).integer()
