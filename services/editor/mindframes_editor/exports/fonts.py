"""Drawing people's words in any script for which there is a font."""

import unicodedata
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution

from PIL import ImageFont, features
from PIL.ImageFont import FreeTypeFont

# DejaVu has Latin, Greek, Cyrillic, Hebrew and Arabic. Linux, macOS and Windows each may have one for more.
_FONTS = (
    str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")),
    "NotoSansCJK-Regular.ttc",
    "Arial Unicode.ttf",
    "msyh.ttc",
)
_NO_CHARACTER = "\uffff"


def best_font(text: str, size: int) -> FreeTypeFont:
    return max(_installed_fonts(size), key=lambda font: len(drawable(text, font)))


def drawable(text: str, font: FreeTypeFont) -> str:
    """`text` without the characters that would come out as boxes, or in the wrong order."""
    return " ".join("".join(character for character in text if _can_draw(character, font)).split())


def wrap(text: str, font: FreeTypeFont, width: int, n_lines: int) -> list[str]:
    """Break at spaces, or anywhere in a script that has none, and end in an ellipsis if there is more."""
    lines: list[str] = []
    while text and len(lines) < n_lines:
        line = text[:width]
        while font.getlength(f"{line}\u2026") > width:
            line = line.rpartition(" ")[0] or line[:-1]
        lines.append(line)
        text = text[len(line) :].lstrip()
    return [*lines[:-1], f"{lines[-1]}\u2026"] if text else lines


@cache
def _installed_fonts(size: int) -> list[FreeTypeFont]:
    fonts = []
    for name in _FONTS:
        with suppress(OSError):
            fonts.append(ImageFont.truetype(name, size))
    return fonts


@cache
def _can_draw(character: str, font: FreeTypeFont) -> bool:
    if unicodedata.bidirectional(character) in ("R", "AL") and not features.check("raqm"):
        return False
    return character == " " or bytes(font.getmask(character)) != bytes(font.getmask(_NO_CHARACTER))
