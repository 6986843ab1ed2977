"""Reads a WaveNet's configuration as `parse_config_json` in NAM/wavenet/model.cpp does."""

from dataclasses import dataclass
from itertools import pairwise

from nam_prof.memory.components import Activation, Conv, read_activation
from nam_prof.memory.fields import Field
from nam_prof.memory.model import Loader, Model

_GATING_MODES = ("none", "gated", "blended")
FILM_SITES = (
    *("conv_pre_film", "conv_post_film", "input_mixin_pre_film", "input_mixin_post_film"),
    *("activation_pre_film", "activation_post_film", "layer1x1_post_film", "head1x1_post_film"),
)


@dataclass(frozen=True)
class Film:
    site: str
    channels: int
    conv: Conv


@dataclass(frozen=True)
class Layer:
    conv: Conv
    input_mixin: Conv
    layer1x1: Conv | None
    head1x1: Conv | None
    bottleneck: int
    gating: str
    activations: tuple[Activation, Activation]  # the second is the gate's
    films: tuple[Film, ...]

    @property
    def head_channels(self) -> int:
        return self.head1x1.out_channels if self.head1x1 else self.bottleneck


@dataclass(frozen=True)
class LayerArray:
    rechannel: Conv
    layers: tuple[Layer, ...]
    head: Conv


@dataclass(frozen=True)
class Head:
    """The optional stack of convolutions after the last layer array."""

    convs: tuple[Conv, ...]
    activation: Activation


@dataclass(frozen=True)
class WaveNet:
    in_channels: int
    condition: Model | None
    arrays: tuple[LayerArray, ...]
    head: Head | None


def read_wavenet(config: Field, loader: Loader) -> WaveNet:
    in_channels = config.get("in_channels", 1).integer()
    config["head_scale"].number()
    entries = config["layers"].items()
    arrays = tuple(_array(entry, loader) for entry in entries)
    for before, entry in zip(arrays, entries[1:], strict=False):
        if entry["channels"].integer() != before.head.out_channels:
            entry["channels"].expected(f"{before.head.out_channels:,}, the head size before it")
    head = config.optional("head")
    return WaveNet(
        in_channels,
        _condition(config, in_channels, loader),
        arrays,
        _head(head, arrays[-1].head.out_channels, loader) if head else None,
    )


def _condition(config: Field, in_channels: int, loader: Loader) -> Model | None:
    field = config.optional("condition_dsp")
    if field is None:
        return None
    model = loader.load(field)
    if model.in_channels != in_channels:
        field.refuse(f"has {model.in_channels:,} input channels, but the WaveNet {in_channels:,}")
    for entry in config["layers"].items():
        if entry["condition_size"].integer() != model.out_channels:
            entry["condition_size"].expected(f"{model.out_channels:,}, as condition_dsp puts out")
    if model.slimmable:
        loader.warnings.append(
            f"{field.path} is slimmable, and the library never resets such a condition model, "
            "so it may crash. Its buffers are counted as if it were reset."
        )
    return model


def _head(config: Field, in_channels: int, loader: Loader) -> Head:
    stated = config.optional("in_channels")
    if stated and stated.integer() != in_channels:
        stated.expected(f"{in_channels:,}, the last layer array's head size")
    kernel_sizes = loader.layers(config["kernel_sizes"])
    inner = [config["channels"].integer(least=min(1, len(kernel_sizes) - 1))]
    widths = [in_channels, *inner * (len(kernel_sizes) - 1), config["out_channels"].integer()]
    convs = tuple(
        Conv(inputs, outputs, bias=True, kernel_size=size.integer())
        for (inputs, outputs), size in zip(pairwise(widths), kernel_sizes, strict=True)
    )
    return Head(convs, read_activation(config["activation"]))


def _array(config: Field, loader: Loader) -> LayerArray:
    dilations = loader.layers(config["dilations"])
    count = len(dilations)
    layers = tuple(
        _layer(config, *settings)
        for settings in zip(
            dilations,
            _kernel_sizes(config, count),
            _activations(_per_layer(config["activation"], count)),
            _gates(config, count),
            strict=True,
        )
    )
    rechannel = Conv(config["input_size"].integer(), config["channels"].integer(), bias=False)
    return LayerArray(rechannel, layers, _array_head(config, layers[0].head_channels))


def _array_head(config: Field, in_channels: int) -> Conv:
    head = config.optional("head")
    if head is None:
        return Conv(in_channels, config["head_size"].integer(), config["head_bias"].flag())
    return Conv(
        in_channels,
        head["out_channels"].integer(),
        head["bias"].flag(),
        kernel_size=head["kernel_size"].integer(),
        dilation=head.get("head_dilation", 1).integer(),
    )


def _per_layer(field: Field, count: int) -> list[Field]:
    """A setting given once for all layers, or as a list."""
    return _one_each(field, count) if isinstance(field.value, list) else [field] * count


def _one_each(field: Field, count: int) -> list[Field]:
    items = field.items()
    if len(items) != count:
        field.refuse(f"has {len(items):,} entries, but dilations has {count:,}")
    return items


def _kernel_sizes(config: Field, count: int) -> list[Field]:
    if "kernel_sizes" not in config:
        return [config["kernel_size"]] * count
    if "kernel_size" in config:
        config.refuse("has both kernel_size and kernel_sizes", "Keep one of them.")
    return _one_each(config["kernel_sizes"], count)


def _activations(fields: list[Field]) -> list[Activation]:
    """One that stands for every layer is read once: its list of slopes may be long."""
    distinct = {field.path: field for field in fields}
    read = {path: read_activation(field) for path, field in distinct.items()}
    return [read[field.path] for field in fields]


def _gates(config: Field, count: int) -> list[tuple[str, Activation]]:
    """Each layer's gating mode and secondary activation. Older files have only `gated`."""
    default = Field("Sigmoid")
    if "gating_mode" not in config:
        mode = "gated" if config.get("gated", False).flag() else "none"
        return [(mode, read_activation(default))] * count
    modes = [field.choice(_GATING_MODES) for field in _per_layer(config["gating_mode"], count)]
    stated = _per_layer(config.get("secondary_activation", default.value), count)
    # What an ungated layer states is never read, and is often null or empty.
    used = [default if mode == "none" else field for mode, field in zip(modes, stated, strict=True)]
    return list(zip(modes, _activations(used), strict=True))


def _layer(
    config: Field,
    dilation: Field,
    kernel_size: Field,
    activation: Activation,
    gate: tuple[str, Activation],
) -> Layer:
    gating, secondary = gate
    channels = config["channels"].integer()
    condition_size = config["condition_size"].integer()
    bottleneck = config.get("bottleneck", channels).integer()
    width = bottleneck if gating == "none" else 2 * bottleneck
    conv = Conv(
        channels, width, bias=True, kernel_size=kernel_size.integer(), dilation=dilation.integer()
    )
    input_mixin = Conv(condition_size, width, bias=False)
    layer1x1 = _layer1x1(config, bottleneck, channels)
    head1x1 = _head1x1(config, bottleneck)
    film_channels = (
        *(channels, width, condition_size, width, width, bottleneck),
        *(conv.out_channels if conv else 0 for conv in (layer1x1, head1x1)),
    )
    films = (
        _film(config.get(site, False), site, condition_size, site_channels)
        for site, site_channels in zip(FILM_SITES, film_channels, strict=True)
    )
    return Layer(
        conv.in_groups(config.get("groups_input", 1)),
        input_mixin.in_groups(config.get("groups_input_mixin", 1)),
        layer1x1,
        head1x1,
        bottleneck,
        gating,
        (activation, secondary),
        tuple(film for film in films if film),
    )


def _is_active(active: Field, settings: Field) -> bool:
    """The library checks the types of a module's settings even where it is switched off."""
    settings.get("groups", 1).number()
    settings.get("out_channels", 1).number()
    settings.get("shift", True).flag()
    return active.flag()


def _layer1x1(config: Field, bottleneck: int, channels: int) -> Conv | None:
    field = config.get("layer1x1", {"active": True, "groups": 1})
    if _is_active(field["active"], field):
        return Conv(bottleneck, channels, bias=True).in_groups(field["groups"])
    if bottleneck != channels:
        config["bottleneck"].expected(f"{channels:,}, as channels is, while layer1x1 is off")
    return None


def _head1x1(config: Field, bottleneck: int) -> Conv | None:
    field = config.get("head1x1", {"active": False})
    if not _is_active(field["active"], field):
        return None
    return Conv(bottleneck, field["out_channels"].integer(), bias=True).in_groups(field["groups"])


def _film(field: Field, site: str, condition_size: int, channels: int) -> Film | None:
    if field.value is False or not _is_active(field.get("active", True), field):
        return None
    if channels == 0:
        field.refuse(f"is active, but {site.removesuffix('_post_film')} is not")
    outputs = 2 * channels if field.get("shift", True).flag() else channels
    conv = Conv(condition_size, outputs, bias=True).in_groups(field.get("groups", 1))
    return Film(site, channels, conv)
