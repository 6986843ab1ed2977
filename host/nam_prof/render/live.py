"""The live view's screen, and the progress line that stands in for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.layout import Layout
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from nam_prof.analysis.figures import figures, verdict
from nam_prof.clock import EMULATED_NOTE
from nam_prof.profile import Profile, deadline
from nam_prof.render.figures import headline, speeds
from nam_prof.render.load_chart import MEAN_COLOUR, MISS_COLOUR, PEAK_COLOUR, LoadChart
from nam_prof.render.quantities import elapsed, microseconds, number, percent, size, time
from nam_prof.text import counted, printable

_TONES = {"met": "green", "missed": "red"}
_BORDERS = 2  # the lines that a panel's frame takes
_SIDE_BY_SIDE_WIDTH = 80
_MAX_WARNINGS = 2
_BUSY_LINK = 0.9


class Status(Protocol):
    """What the view needs to know of the recording itself."""

    @property
    def source(self) -> str: ...
    @property
    def path(self) -> Path: ...
    @property
    def received_bytes(self) -> int: ...
    @property
    def seconds(self) -> float: ...
    @property
    def bytes_per_second(self) -> float: ...
    @property
    def link_capacity(self) -> float | None: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    @property
    def log(self) -> tuple[str, ...]: ...


def progress_line(profile: Profile | None, status: Status) -> str:
    start = f"{elapsed(round(status.seconds, 1))}, {size(status.received_bytes)}: "
    if profile is None:
        return start + "waiting for the first window"
    blocks, clock = profile.blocks, profile.clock
    parts = [counted(blocks.count, "block")]
    if blocks.mean is not None and blocks.max is not None:
        parts += [f"mean {time(clock, blocks.mean)}", f"worst {time(clock, blocks.max)}"]
        if limit := deadline(profile):
            parts += [f"peak load {percent(blocks.max / limit)}", f"{blocks.misses:,} missed"]
    return start + ", ".join(parts + _losses(profile)) + (" (emulated)" if clock.emulated else "")


@dataclass(frozen=True)
class Screen:
    """Fills the terminal, and gives up detail as that shrinks."""

    profile: Profile | None
    status: Status
    reset_seconds: float | None  # when the figures were last reset
    has_keys: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width, height = options.max_width, options.height or console.height
        head: list[RenderableType] = [self._title(), *self._summary(width)]
        foot = self._footer(width)
        notices = self._notices()
        room = height - len(head) - len(foot) - len(notices)
        parts = [
            (Group(*head), len(head)),
            *self._panels(width, room),
            (Group(*notices), len(notices)),
            (Group(*foot), len(foot)),
        ]
        yield _stacked(parts)

    def _title(self) -> Table:
        status = self.status
        what = _line((" nam-prof ", "bold reverse"), " ", (status.source, "bold"))
        what.append(printable(f"  to {status.path}"), "dim")
        so_far = f"{size(status.received_bytes)}  {elapsed(int(status.seconds))} "
        return _ends(what, _line(so_far))

    def _summary(self, width: int) -> list[Text]:
        since = ""
        if self.reset_seconds is not None:
            since = f"since the reset at {elapsed(int(self.reset_seconds))}; the file keeps it all"
        if self.profile is None:
            return [_line(" ", ("Waiting for the first window", "bold"), " ", (since, "dim"))]
        profile = self.profile
        tone = _TONES.get(verdict(profile).status, "")
        lines = [_line(" ", (headline(profile), f"bold {tone}"), "  ", (since, "dim"))]
        lines += _flowed(_block_figures(profile), width)
        if profile.clock.emulated:
            lines.append(_line(" ", (EMULATED_NOTE, "dim")))
        return lines

    def _panels(self, width: int, room: int) -> list[tuple[RenderableType, int]]:
        """Each with its height. Together they take `room` lines."""
        log, profile = self.status.log, self.profile
        if profile is None:
            return [(_log(log, room), room)] if room > _BORDERS else []
        log_height = min(len(log), max(room // 8, 1)) + _BORDERS if log and room >= 14 else 0
        room -= log_height
        meters = _meter_rows(profile)
        stacked = bool(meters and profile.categories) and width < _SIDE_BY_SIDE_WIDTH
        heights = [len(rows) + 1 + _BORDERS for rows in (profile.categories, meters) if rows]
        wanted = sum(heights) if stacked else max(heights, default=0)
        tables_height = min(wanted, room * (3 if stacked else 2) // (4 if stacked else 3) - 2)
        if not profile.blocks.count or tables_height < _BORDERS + 2:
            tables_height = room if wanted and not profile.blocks.count else 0
        return [
            (_load(profile), room - tables_height),
            (_tables(profile, meters, width, tables_height), tables_height),
            (_log(log, log_height), log_height),
        ]

    def _notices(self) -> list[Text]:
        warnings = self.profile.warnings if self.profile else ()
        texts = [f"warning: {warning}" for warning in warnings[:_MAX_WARNINGS]]
        if len(warnings) > _MAX_WARNINGS:
            texts[-1] = f"{len(warnings) - _MAX_WARNINGS + 1} more warnings: see the final report"
        return [_line(" ", (text, "yellow")) for text in (*texts, *self.status.notes[-1:])]

    def _footer(self, width: int) -> list[RenderableType]:
        rate, capacity = self.status.bytes_per_second, self.status.link_capacity
        link = _line((" link ", "dim"), f"{size(rate)}/s")
        if capacity:
            link.append(f", {rate / capacity:.0%} full", "yellow" * (rate > _BUSY_LINK * capacity))
        if self.profile:
            losses = _losses(self.profile)
            link.append("  " + (", ".join(losses) or "nothing lost"), "yellow" if losses else "dim")
        keys = _line(("Ctrl-C", "bold"), (" stop ", "dim"))
        if self.has_keys:
            keys = _line(
                ("r", "bold"), (" reset figures  ", "dim"), ("q", "bold"), (" stop ", "dim")
            )
        if link.cell_len + keys.cell_len < width:
            return [_ends(link, keys)]
        return [link, _ends(_line(), keys)]


def _line(*parts: str | tuple[str, str]) -> Text:
    """One line however narrow the terminal, of text that cannot act on it."""
    line = Text(no_wrap=True, overflow="ellipsis")
    for part in parts:
        text, style = (part, "") if isinstance(part, str) else part
        line.append(printable(text), style)
    return line


def _ends(left: Text, right: Text) -> Table:
    grid = Table.grid(expand=True, padding=(0, 1))
    grid.add_column(ratio=1)
    grid.add_column(no_wrap=True)
    grid.add_row(left, right)
    return grid


def _flowed(items: list[Text], width: int) -> list[Text]:
    lines: list[Text] = []
    for item in items:
        if lines and lines[-1].cell_len + 3 + item.cell_len <= width:
            lines[-1].append("   ").append(item)
        else:
            lines.append(_line(" ").append(item))
    return lines


def _stacked(parts: list[tuple[RenderableType, int]]) -> Layout:
    layout = Layout(Text())
    layout.split_column(*(Layout(part, size=height) for part, height in parts if height > 0))
    return layout


def _panel(title: Text | str, content: RenderableType) -> Panel:
    heading = Text.assemble(title, style="not dim")
    return Panel(content, title=heading, title_align="left", border_style="dim")


def _losses(profile: Profile) -> list[str]:
    loss = profile.loss
    kinds = {"damaged frame": loss.damaged_frames, "overflow": loss.overflows}
    kinds["target reset"] = loss.resets
    return [counted(count, kind) for kind, count in kinds.items() if count]


def _block_figures(profile: Profile) -> list[Text]:
    blocks, limit = profile.blocks, deadline(profile)
    items = [_line(("blocks ", "dim"), (f"{blocks.count:,}", "bold"))]
    if limit:
        items.append(_line(("misses ", "dim"), (f"{blocks.misses:,}", "bold")))
    for label, duration in (("mean", blocks.mean), ("p99", blocks.p99), ("worst", blocks.max)):
        if duration is not None:
            load = f" {percent(duration / limit)}" if limit and label != "p99" else ""
            items.append(_line((f"{label} ", "dim"), (time(profile.clock, duration), "bold"), load))
    return items


def _load(profile: Profile) -> Panel:
    deadline_us = profile.blocks.deadline_us
    what = f"Load against {microseconds(deadline_us)}" if deadline_us else "Block time"
    title = _line((what, "bold"))
    legend = {"mean": MEAN_COLOUR, "peak": PEAK_COLOUR}
    for label, colour in (legend | {"miss": MISS_COLOUR} if deadline_us else legend).items():
        title.append("  ■", colour).append(f" {label}")
    return _panel(title, LoadChart(profile))


def _tables(profile: Profile, meters: list[list[Text]], width: int, height: int) -> RenderableType:
    """Categories and meters: side by side if they fit, else one above the other."""
    if not meters:
        return _categories(profile, width, height)
    if not profile.categories:
        return _meters(meters, height)
    if width >= _SIDE_BY_SIDE_WIDTH:
        layout = Layout()
        layout.split_row(_categories(profile, width // 2, height), _meters(meters, height))
        return layout
    lower = min(len(meters) + _BORDERS, height // 2) if height >= 7 else 0
    upper = height - lower
    return _stacked([(_categories(profile, width, upper), upper), (_meters(meters, lower), lower)])


def _categories(profile: Profile, width: int, height: int) -> Panel:
    shown = profile.categories[: max(height - _BORDERS - 1, 0)]
    bar_cells = max(width - 40, 0) * 2 // 3
    table = Table(box=None, expand=True, padding=(0, 1, 0, 0), pad_edge=False, header_style="dim")
    table.add_column(ratio=1)
    table.add_column("self per block" if profile.blocks.count else "self", justify="right")
    table.add_column("share", justify="right", width=6)
    table.add_column(width=bar_cells)
    for category in shown:
        part = category.share / (shown[0].share or 1)
        table.add_row(
            _line(category.name),
            _line(microseconds(category.self_us / max(profile.blocks.count, 1))),
            percent(category.share),
            _line(("■" * round(part * bar_cells), MEAN_COLOUR)),
        )
    return _panel(_counted_title("Categories", len(shown), len(profile.categories)), table)


def _meter_rows(profile: Profile) -> list[list[Text]]:
    """A name, a figure and its context for each counter and gauge."""
    rates = {rate.name: rate for rate in figures(profile).throughput}
    rows = []
    for counter in profile.counters:
        rows.append([_line(counter.name), _line((f"{counter.total:,}", "bold"))])
        if rate := rates.get(counter.name):
            pace = speeds(rate, profile.clock)
            where = "in blocks" if rate.over == "blocks" else "overall"
            rows.append([_line((f"  {where}", "dim")), _line((pace, "dim"))])
    for gauge in profile.gauges:
        rows.append([_line(gauge.name), _line((f"{gauge.last:,} {gauge.unit}", "bold"))])
        if gauge.min != gauge.max:
            extent = f"mean {number(gauge.mean)}, peak {gauge.max:,}"
            rows.append([_line(), _line((extent, "dim"))])
    return rows


def _meters(rows: list[list[Text]], height: int) -> Panel:
    if len(rows) > height - _BORDERS:
        rows = [row for row in rows if row[1].spans[0].style == "bold"]
    shown = rows[: max(height - _BORDERS, 0)]
    content = Group(*(_ends(*row) for row in shown))
    return _panel(_counted_title("Counters and gauges", len(shown), len(rows)), content)


def _counted_title(title: str, shown: int, total: int) -> Text:
    return _line((title, "bold"), f" {shown} of {total:,}" if shown < total else "")


def _log(log: tuple[str, ...], height: int) -> Panel:
    lines = log[-max(height - _BORDERS, 1) :]
    return _panel(_line(("Firmware log", "bold")), Group(*map(_line, lines)))
