import csv

import pytest

from nam_prof import estimate_memory
from support.nam_models import PLAIN, SHAPES, a2, container, parsed

BUFFER_SIZES = (1, 48, 500)
# The malloc chunks that NeuralAmpModelerCore daae2d0 freed when each model was destroyed, after a
# reset and two blocks on an emulated Cortex-M7.
MEASURED_BYTES = {
    "plain": (7272, 26648, 212872),
    "null condition": (7272, 26648, 212872),
    "three arrays": (19760, 71632, 568832),
    "gated": (8472, 34616, 285928),
    "gating by layer": (8296, 32184, 261800),
    "bottleneck": (8424, 26672, 202048),
    "groups": (7272, 26648, 212872),
    "depthwise": (6672, 26048, 212272),
    "no layer1x1": (6576, 23696, 188224),
    "kernel sizes": (5960, 25336, 211560),
    "dilated head": (8344, 27904, 215936),
    "post-stack head": (9008, 33864, 272520),
    "head1x1 and FiLM": (17544, 104408, 939704),
    "nested conditions": (17704, 63008, 501840),
    "slimmable": (9352, 28728, 214952),
    "slimmable with a condition": (21824, 60944, 437008),
    "A2 lite": (122296, 168240, 488800),
    "A2 full": (352216, 473832, 1322632),
    "A2 off the fast path": (183664, 277960, 1178344),
    "LSTM": (3496, 3496, 3496),
    "ConvNet": (48992, 55576, 401736),
    "ConvNet with batch norm": (58152, 64920, 469464),
    "Linear": (13848, 14032, 68576),
    "Linear, long and direct": (122648, 122832, 124640),
    "Linear by FFT": (969488, 970040, 975464),
    "Linear, short by FFT": (17000, 21536, 80688),
    "container": (101040, 120416, 306640),
}


def descendants(part):
    yield part
    for inner in part.parts:
        yield from descendants(inner)


@pytest.mark.parametrize("name", SHAPES)
def test_the_heap_is_what_the_library_allocated(name):
    heap = parsed(SHAPES[name]).model.heap
    assert tuple(heap(size).cost.total_bytes for size in BUFFER_SIZES) == MEASURED_BYTES[name]


def test_real_models_agree_with_their_measured_heaps(outside_data):
    folder = outside_data / "models"
    rows = list(csv.DictReader((folder / "heap.csv").read_text().splitlines()))
    assert rows
    for row in rows:
        memory = estimate_memory(folder / row["model"], buffer_size=int(row["buffer_size"]))
        assert memory.weight_count == int(row["weight_count"]), row
        # malloc hands out 8 bytes more where what is left of a free chunk is too small to keep.
        assert 0 <= int(row["heap_bytes"]) - memory.total_bytes <= 128, row


@pytest.mark.parametrize("name", SHAPES)
def test_every_branch_is_the_sum_of_its_parts(name):
    for part in descendants(parsed(SHAPES[name]).model.heap(48)):
        assert min(vars(part.cost).values()) >= 0
        if part.parts:
            assert part.cost.total_bytes == sum(inner.cost.total_bytes for inner in part.parts)


@pytest.mark.parametrize(
    ("name", "samples"),
    [
        ("plain", 1 + 2 * (1 + 2 + 40)),
        ("kernel sizes", 1 + 0 * 1 + 4 * 2 + 1 * 40),
        ("dilated head", 87 + 3 * 9),
        ("post-stack head", 87 + 1 + 0 + 2),
        ("nested conditions", 20 + 86 + 86),
        ("A2 lite", 6347),
        ("A2 off the fast path", 6347),
        ("ConvNet", 1 + 1 + 2 + 70),
        ("Linear", 100),
        ("container", 87),
        ("LSTM", None),
        ("head1x1 and FiLM", None),  # its condition is an LSTM
    ],
)
def test_receptive_field(name, samples):
    assert parsed(SHAPES[name]).model.receptive_field == samples


@pytest.mark.parametrize(
    ("name", "count"),
    [
        # Rechannel, three layers of conv, input mixin and layer1x1, then the head.
        ("plain", 4 + 3 * (3 * 4 * 4 + 4 + 4 * 4) + 4),
        ("gated", 4 + 3 * (3 * 4 * 8 + 8 + 4 * 4) + 4),
        ("depthwise", 4 + 3 * (3 * 4 + 4 + 4) + 4),
        ("A2 lite", 3 + (21 * 6 + 2 * 15) * 9 + 23 * (3 + 9) + 16 * 3),
        ("LSTM", 20 * (1 + 5) + 2 * 20 * (5 + 5) + 5),
        ("ConvNet", 2 * 4 + 2 * (2 * 4 * 4) + 4),
        ("Linear", 100),
    ],
)
def test_multiply_adds_per_sample(name, count):
    assert parsed(SHAPES[name]).model.heap(48).cost.multiply_adds == count


def test_a_container_holds_every_submodels_weights_but_runs_only_the_last():
    both = parsed(container(a2(1871, 3), PLAIN)).model.heap(48).cost
    assert both.weight_count == 1871 + 238
    assert both.multiply_adds == parsed(PLAIN).model.heap(48).cost.multiply_adds


@pytest.mark.parametrize(
    ("changes", "fast"),
    [
        ({"gating_mode": ["none"] * 23, "secondary_activation": [None] * 23}, True),
        ({"gated": False, "slimmable": None, "conv_pre_film": {"active": False}}, True),
        ({"gating_mode": "none"}, False),
        ({"secondary_activation": "Sigmoid"}, False),
        ({"activation": [{"type": "LeakyReLU", "negative_slope": 0.02}] * 23}, False),
        ({"dilations": [1] * 23}, False),
        ({"slimmable": {"method": "slice_channels_uniform"}}, False),
    ],
)
def test_only_the_exact_a2_shape_takes_the_fast_path(changes, fast):
    assert ("fast path" in parsed(a2(1871, 3, **changes)).model.heap(48).name) == fast
