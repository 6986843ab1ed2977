import pytest
from hypothesis import given
from hypothesis import strategies as st

from nam_prof import Error, estimate_memory
from nam_prof.memory.estimate import estimate
from support.cli import nam_prof
from support.nam_models import PLAIN, SHAPES, parsed, saved

# Measured on the real library.
PLAIN_AT_48, PLAIN_AT_500 = 26648, 212872


@pytest.fixture
def plain(tmp_path):
    return saved(PLAIN, tmp_path)


def test_json_and_python_give_the_same_figures_for_48_samples(plain):
    result = nam_prof("memory", plain, "--json").json()
    memory = estimate_memory(plain)
    expected = {
        "buffer_size": 48,
        "weight_count": 238,
        "weight_bytes": 952,
        "total_bytes": PLAIN_AT_48,
        "receptive_field": 87,
        "multiply_adds_per_sample": 212,
    }
    assert {key: result[key] for key in expected} == expected
    assert {key: getattr(memory, key) for key in expected} == expected
    assert (result["nam_version"], result["nam_commit"]) == ("0.5.5", "daae2d0")


def test_json_has_the_tree_down_to_each_layers_components(plain):
    (heap,) = nam_prof("memory", plain, "--json").json()["heaps"]
    layer = heap["parts"][0]["parts"][3]
    assert layer["name"] == "layer 2 (kernel 3, dilation 40)"
    ring = layer["parts"][0]
    assert (ring["name"], ring["buffer_bytes"]) == ("ring buffer", 4 * (2 * 80 + 48) * 4)


def test_the_terminal_shows_layers_components_and_totals(plain):
    shown = nam_prof("memory", plain).stdout
    for text in ("│ ├ layer 2 (kernel 3, dilation 40)", "ring buffer", "238 weights", "87 samples"):
        assert text in shown
    assert f"Heap at buffer size 48: {PLAIN_AT_48:,} bytes" in shown
    assert "NeuralAmpModelerCore 0.5.5" in shown


@pytest.mark.parametrize(
    "flags", [("--buffer-size=500,48",), ("--buffer-size=48", "--buffer-size=500")]
)
def test_several_buffer_sizes_are_listed_and_the_largest_must_fit(plain, flags):
    result = nam_prof("memory", plain, *flags, "--budget", PLAIN_AT_48, "--json").json(status=1)
    totals = [(heap["buffer_size"], heap["total_bytes"]) for heap in result["heaps"]]
    assert totals == [(48, PLAIN_AT_48), (500, PLAIN_AT_500)]
    assert result["total_bytes"] == PLAIN_AT_500


@pytest.mark.parametrize(
    ("shape", "budget", "status", "advice"),
    [
        ("plain", PLAIN_AT_48, 0, "The largest buffer size that fits is 48."),
        ("plain", PLAIN_AT_48 - 1, 1, "The largest buffer size that fits is 47."),
        ("plain", "1K", 1, "No buffer size fits."),
        ("LSTM", "512K", 0, "Any buffer size fits."),
    ],
)
def test_a_budget_is_a_gate_with_advice(tmp_path, shape, budget, status, advice):
    outcome = nam_prof("memory", saved(SHAPES[shape], tmp_path), "--budget", budget)
    assert (outcome.status, outcome.stdout.splitlines()[-1]) == (status, advice)


@given(st.sampled_from(["ConvNet", "Linear", "A2 lite", "gated"]), st.integers(1, 600))
def test_the_largest_buffer_size_fits_and_the_next_does_not(name, size):
    file = parsed(SHAPES[name])
    limit = file.model.heap(size).cost.total_bytes
    largest = estimate(file, [48], limit).budget.largest_buffer_size
    assert largest >= size
    assert file.model.heap(largest).cost.total_bytes <= limit
    assert file.model.heap(largest + 1).cost.total_bytes > limit


@pytest.mark.parametrize("text", ["512K", "512k", "512KB", "512 KiB", "0.5M", "524288", "0x80000"])
def test_budgets_are_spelled_as_in_linker_scripts(plain, text):
    result = nam_prof("memory", plain, "--budget", text, "--json").json()
    assert result["budget"]["limit_bytes"] == 524288


@pytest.mark.parametrize(
    ("flag", "fault"),
    [
        ("--budget=lots", "not a size"),
        ("--budget=-1K", "not a size"),
        ("--buffer-size=0", "not a number of samples"),
        ("--buffer-size=1,024", "not a number of samples"),
        ("--buffer-size=9999999999", "not a buffer size"),
        ("--map=firmware.map", "not an ELF"),
    ],
)
def test_a_bad_flag_gets_one_line(plain, flag, fault):
    assert fault in nam_prof("memory", plain, flag).error()


@pytest.mark.parametrize(
    "arguments",
    [{"buffer_size": 0}, {"buffer_size": []}, {"buffer_size": "48"}, {"budget_bytes": "512K"}],
)
def test_a_bad_argument_is_an_error_in_python(plain, arguments):
    with pytest.raises(Error):
        estimate_memory(plain, **arguments)


def test_a_refusal_names_the_file(tmp_path):
    assert "cannot read" in nam_prof("memory", tmp_path / "absent.nam").error()
    assert "cannot read" in nam_prof("memory", tmp_path).error()
    assert (
        "bad.nam: version is missing" in nam_prof("memory", saved({}, tmp_path, "bad.nam")).error()
    )


def test_warnings_stay_out_of_standard_output(tmp_path):
    outcome = nam_prof("memory", saved({**PLAIN, "version": "0.7.1"}, tmp_path), "--json")
    assert outcome.stderr == f"warning: {outcome.json()['warnings'][0]}\n"
