import re

from markdown_it import MarkdownIt

from support.history import HOSTILE_NAMES, row, table_cells


def test_only_what_moved_came_went_or_stayed_silent_is_listed(history):
    history.add(*(row(100, name) for name in ("same", "up", "down", "gone")), row(1, suite="io"))
    history.add(row(101, "same"), row(120, "up"), row(50, "down"), row(7, "new"))
    outcome = history.run("comment")
    assert outcome.status == 0
    assert table_cells(outcome.stdout)[1:] == [
        ["regressed", "qemu / dsp", "up runtime", "+20.0%: 100 → 120 instructions"],
        ["silent suite", "qemu / io", "all benchmarks", "measured nothing"],
        ["dropped", "qemu / dsp", "gone runtime", "was 100 instructions in c1"],
        ["improved", "qemu / dsp", "down runtime", "-50.0%: 100 → 50 instructions"],
        ["added", "qemu / dsp", "new runtime", "7 instructions"],
    ]
    assert "not silicon cycles" in outcome.stdout


def test_a_quiet_commit_gets_no_table(history):
    history.series(100, 100)
    result = history.run("comment", "--json", "-o", "comment.md").json()
    assert "Passed: nothing moved" in result["markdown"]
    assert table_cells(result["markdown"]) == []
    assert (history.folder / "comment.md").read_text("utf-8") == result["markdown"]


def test_nothing_that_a_fork_writes_ends_a_cell_or_mentions_anyone(history):
    names = [*HOSTILE_NAMES, "a\n| b |\n@all", "www.example.org", "x\\", "GH-12"]
    fields = ("target", "suite", "parameters", "metric", "unit")
    history.add(*(row(1, name, **dict.fromkeys(fields, name)) for name in names), commit="@all|<b>")
    comment = history.run("comment").stdout
    cells = table_cells(comment)[1:]
    shown = sorted(name.replace("\n", r"\n") for name in names)
    assert sorted(line[3] for line in cells) == [f"1 {name}" for name in shown]
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(comment)
    assert set(re.findall(r"<(\w+)", page)) == {
        "h3",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert not re.search(r"[@#]\w|://|www\.\w|GH-\d", page)


def test_a_flood_of_long_names_fits_in_a_comment_and_hides_no_other_kind(history):
    flood = "@" * 5000
    history.add(row(1), row(1, "gone"))
    history.add(
        row(0.5),
        *(row(1, f"{n}{flood}", suite=flood, unit=flood) for n in range(300)),
    )
    comment = history.run("comment").stdout
    assert len(comment.encode()) < 65_536
    assert {line[0] for line in table_cells(comment)[1:]} == {"dropped", "improved", "added"}
    assert "And 277 more" in comment
