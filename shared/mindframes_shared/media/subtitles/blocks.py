"""A SubRip or WebVTT file as blocks of text with their times, so that an odd block costs only itself.

FFmpeg's readers stop at the first odd block, and pysubs2's drops what looks like a tag. Neither says so.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from mindframes_shared.domain.timeline import Span

TIME = r"-?(?:\d{1,4}:)?\d{1,4}:\d{1,2}(?:[.,]\d{1,9}|:\d{3})?"
_ARROW = "(?:- )?[-\u2013\u2014]{1,4}>"  # word processors turn hyphens into dashes
_TIMES = re.compile(rf"({TIME})\s*{_ARROW}\s*({TIME})(?:\s(.*))?")
_SETTING = re.compile(r"\b(?:align|line|position|region|size|vertical|[XY][12]):\S*")
# A line that was meant to give times: wherever it stands, and where it opens a paragraph.
_BROKEN_TIMES = re.compile(rf"\d+:\d\S*\s*{_ARROW}")
_BROKEN_OPENING = re.compile(r"\d+:\d\d[:.,]\d|\S{0,20} ?-->")
_NOT_SPOKEN = re.compile(r"(?:WEBVTT|NOTE)(?:\s|$)|(?:STYLE|REGION)$")


@dataclass
class Block:
    place: str  # how a message names it, such as "line 12"
    span: Span | None  # None if its times cannot be read
    lines: list[str] = field(default_factory=list)
    label: str = ""  # its number or name in the file

    @property
    def next_label(self) -> str | None:
        return str(int(self.label) + 1) if self.label.isdecimal() and len(self.label) < 10 else None


class _Line(NamedTuple):
    number: int
    text: str
    opens: bool  # a paragraph
    closes: bool
    following: str  # the next line that is not blank


def seconds(time: str) -> float:
    """Of a match of `TIME`."""
    clock, *fraction = re.split(r"[.,]|:(?=\d{3}$)", time.removeprefix("-"))
    whole_s = sum(int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
    time_s = round(whole_s + float(f"0.{''.join(fraction)}"), 3)
    return -time_s if time.startswith("-") else time_s


def split_blocks(text: str, *, is_webvtt: bool) -> list[Block]:
    """Each line of times opens a block. Text after a stray blank line stays with the block before it."""
    blocks: list[Block] = []
    label, is_note = "", False
    for line in _lines(text):
        timed = _TIMES.fullmatch(line.text)
        is_note = not timed and (is_webvtt and bool(_NOT_SPOKEN.match(line.text)) if line.opens else is_note)
        if is_note:
            continue
        place, last = f"line {line.number}", blocks[-1] if blocks else None
        if timed:
            span = Span(seconds(timed[1]), seconds(timed[2]))
            blocks.append(Block(place, span, _SETTING.sub("", timed[3] or "").strip().splitlines(), label))
        elif _is_times(line.text, may_open=line.opens or bool(label)):
            blocks.append(Block(place, None, [], label))
        elif _is_label(line, last):
            label = line.text
            continue
        elif last is None or (line.opens and last.lines and line.text == last.next_label):
            blocks.append(Block(place, None, [], line.text))
        else:
            last.lines.append(line.text)
        label = ""
    return blocks


def _is_times(text: str, *, may_open: bool) -> bool:
    return bool(
        _TIMES.fullmatch(text) or _BROKEN_TIMES.match(text) or (may_open and _BROKEN_OPENING.match(text))
    )


def _is_label(line: _Line, last: Block | None) -> bool:
    """Whether it is the number or name of the next cue, and not the end of the last one's text."""
    if not _is_times(line.following, may_open=line.opens):
        return False
    if last is None or line.text == last.next_label:
        return True
    if line.opens and not line.closes:
        return bool(last.lines) or " " not in line.text
    return bool(line.text.isdecimal() and last.next_label and last.lines)


def _lines(text: str) -> Iterator[_Line]:
    lines = ["", *(line.strip() for line in text.replace("\r\r\n", "\n").splitlines()), ""]
    filled = [number for number, line in enumerate(lines) if line]
    for number, following in pairwise([*filled, 0]):
        yield _Line(number, lines[number], not lines[number - 1], not lines[number + 1], lines[following])
