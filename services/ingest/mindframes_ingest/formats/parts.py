"""Choosing among the recordings in one file, zip or folder by what follows `#` in its name."""

import re
from collections.abc import Sequence

from mindframes_ingest.formats.stored import FormatError, listed

_MAX_LISTED = 12


class Parts:
    """What the user asked for. Each level that holds several, such as a zip and then an XDF, takes a word."""

    def __init__(self, name: str, asked: str) -> None:
        self._name = name.partition(f"#{asked}")[0] if asked else name
        self._words = [word for word in asked.split("#") if word]

    def choose(self, labels: Sequence[str], what: str, *, whole: bool = False) -> int:
        """The position of the label that was asked for, or of the only one."""
        matches = _matches(self._words[0], labels) if self._words else []
        matches = [place for place in matches if not whole or self.is_wanted(labels[place])]
        if len(matches) == 1:
            self._name += f"#{self._words.pop(0)}"
            return matches[0]
        if len(labels) == 1:
            return 0
        missed = f", and {listed(self._words[:1])} does not tell which" if self._words else ""
        example = labels[0][:200] if whole else _example(labels)
        raise FormatError(
            f"holds {len(labels)} {what} ({listed(labels, _MAX_LISTED)}){missed}; "
            f"choose one by adding it to the name, as in {self._name}#{example}"
        )

    def is_wanted(self, label: str) -> bool:
        """For a reader that learns its labels as it goes, and then calls `choose` with `whole`."""
        return not self._words or _key(self._words[0]) == _key(label)

    def check_all_found(self) -> None:
        if self._words:
            raise FormatError(
                f"holds nothing called {listed(self._words[:1])}; check the name, or leave it out"
            )


def _matches(word: str, labels: Sequence[str]) -> list[int]:
    """The whole label or a piece of it, without the signs that a file's name cannot have everywhere."""
    key, keys = _key(word), list(map(_key, labels))
    whole = [place for place, other in enumerate(keys) if key == other]
    return whole or [place for place, other in enumerate(keys) if key and key in other]


def _example(labels: Sequence[str]) -> str:
    """The first word of the first label that is enough to tell it, such as `sub-01` of a path."""
    words = re.findall(r"[\w:.-]+", labels[0])
    return next((word for word in words if _matches(word, labels) == [0]), "_".join(words))[:200]


def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
