"""Telling a subtitle's markup from words that only look like it, such as `vector<int>` or `{a}`."""

import html
import re
from dataclasses import dataclass
from html.entities import html5
from typing import Literal

from mindframes_shared.media.subtitles.blocks import TIME, seconds

Dialect = Literal["webvtt", "subrip", "plain"]

_STAMP = re.compile(f"<({TIME})>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_TAG = re.compile(r"<(/?)(?:([ibusc]|v|ruby)(?:\.[^\s<>]*)?|(font|span|lang)(?:\s[^<>]*)?)>", re.IGNORECASE)
_BEGINS_WORD = re.compile(r"[\w<&]")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_READING_AID = re.compile(r"<rt>[^<]*(?:</rt>)?")
# SubStation's overrides, which SubRip files borrow: {\an8}, {\pos(9,9)}, {\c&HFF&}, {\fnArial}
_OVERRIDE = re.compile(r"\{\\(?:\d?[a-z]{1,5}(?:-?\d|\(|&H)|fn|[ibur](?=[\\}]))[^{}]*\}")
_REFERENCE = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,32};)")

# SubRip has no escapes. A word joiner, which is invisible, breaks up whatever a player would act on. Players
# hide anything in braces regardless, so those become their full-width twins, with a joiner to say so.
_JOINER = "\u2060"
_ACTED_ON = re.compile(r"<(?=[/\w]|\s[^<>]*>)|\\|&(?=#?\w+;)|[-\u2013\u2014](?=>)")
_BRACES = {"{": f"\uff5b{_JOINER}", "}": f"\uff5d{_JOINER}"}


@dataclass(frozen=True)
class Line:
    text: str
    speaker: str = ""
    stamps: tuple[tuple[int, float], ...] = ()  # after how many letters (see `n_letters`) a time is given


def read_markup(text: str, dialect: Dialect) -> list[Line]:
    """The lines that hold words. A new voice starts a new line."""
    if dialect == "plain":
        return [Line(line.strip()) for line in text.splitlines() if line.strip()]
    text = _READING_AID.sub("", _OVERRIDE.sub("", _BREAK.sub("\n", text)))
    parts = ["", *_VOICE.split(_without_styles(text, dialect))]
    lines = (
        _line(line, " ".join(_unescaped(speaker).split()))
        for speaker, said in zip(parts[::2], parts[1::2], strict=True)
        for line in said.splitlines()
    )
    return [line for line in lines if line.text]


def escape(text: str, dialect: Dialect) -> str:
    """So that players show all of it and `read_markup` gives it back."""
    if dialect == "subrip":
        return _ACTED_ON.sub(rf"\g<0>{_JOINER}", text).translate(str.maketrans(_BRACES))
    return html.escape(text, quote=False).replace("{\\", "{&#92;") if dialect == "webvtt" else text


def n_letters(text: str) -> int:
    """Characters other than spaces, which stay the same however lines are joined."""
    return sum(map(len, text.split()))


def _without_styles(text: str, dialect: Dialect) -> str:
    closed = {(tag[2] or tag[3]).lower() for tag in _TAG.finditer(text) if tag[1]}

    def kept(tag: re.Match[str]) -> str:
        # A lone tag within a line is more likely `List<U>`. WebVTT may leave one open before a word.
        opens_line = tag.start() == 0 or text[tag.start() - 1] in "\n>"
        is_left_open = dialect == "webvtt" and ("." in tag[0] or bool(_BEGINS_WORD.match(text, tag.end())))
        is_style = is_left_open or opens_line or tag[3] or tag[2].lower() in closed
        return "" if is_style else tag[0]

    return _TAG.sub(kept, text)


def _line(marked: str, speaker: str) -> Line:
    parts = _STAMP.split(marked)
    pieces = list(map(_unescaped, parts[::2]))
    stamps, before = [], 0
    for piece, time in zip(pieces, parts[1::2], strict=False):
        before += n_letters(piece)
        stamps.append((before, seconds(time)))
    return Line(" ".join("".join(pieces).split()), speaker, tuple(stamps))


def _unescaped(text: str) -> str:
    # `html.unescape` alone would also take the start of `&notes` or `&copy=1` for a reference.
    text = _REFERENCE.sub(
        lambda found: html.unescape(found[0]) if found[1][0] == "#" else html5.get(found[1], found[0]), text
    )
    for brace, twin in _BRACES.items():
        text = text.replace(twin, brace)
    return text.replace(_JOINER, "")
