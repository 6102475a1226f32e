"""Plain text: from bytes that do not say how they were saved, and from lines in any script."""

import re
from collections.abc import Iterable

# For a regular expression's brackets: Thai, Lao, Burmese, Khmer, Japanese and Chinese, which have no spaces.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WIDE = f"[{UNSPACED}\u3001-\u303f\uff01-\uff65]"  # with their punctuation
_UNSPACED_BREAK = re.compile(f"(?<={_WIDE})\n(?={_WIDE})")

# What editors and spreadsheets save in. Each rare encoding more is one more wrong guess on a short file.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("big5hkscs", "gb18030"),
)


def decode_text(data: bytes) -> str:
    """From Unicode or a Windows code page, without a byte order mark. What is not text becomes U+FFFD.

    The code page is a guess, which a file with only a few accented letters can mislead.
    """
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    return data.decode(found["encoding"] or "utf-8-sig", errors="replace")


def join_lines(lines: Iterable[str]) -> str:
    """As one line, with a space at each break unless the script on both sides of it has none."""
    kept = filter(None, (" ".join(line.split()) for line in lines))
    return _UNSPACED_BREAK.sub("", "\n".join(kept)).replace("\n", " ")
