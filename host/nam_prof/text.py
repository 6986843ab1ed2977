"""Keeps text from firmware and files as text, wherever it is shown."""

import re
import unicodedata

_MARKDOWN_ACTIVE = re.compile(
    r"[\\`*\[\]<>|&~$@#:]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|(?<=gh)-(?=\d)", re.IGNORECASE
)
_WORD_JOINER = "&#8288;"
_HIDDEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


def printable(text: str) -> str:
    """Spell out control and formatting characters, so that none reaches a terminal."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _HIDDEN else char for char in text
    )


def markdown(text: str) -> str:
    """Text that cannot end a cell, start markup, make a link or mention anyone."""

    def disarm(match: re.Match[str]) -> str:
        char = match.group()
        # GitHub finds mentions, references and links after it has undone escapes.
        if char in "@#:.-":
            return char + _WORD_JOINER if _could_link(match) else char
        return {"<": "&lt;", ">": "&gt;", "&": "&amp;", "|": "&#124;"}.get(char, "\\" + char)

    return _MARKDOWN_ACTIVE.sub(disarm, printable(text))


def _could_link(match: re.Match[str]) -> bool:
    return match.group() != ":" or match.string.startswith("/", match.end())


def spreadsheet(text: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def counted(number: int, noun: str) -> str:
    """'1 block', '1,000 blocks'."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
