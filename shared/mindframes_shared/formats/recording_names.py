"""`FILE#PART` names one of several recordings in a file, a zip or a folder."""

import re
from pathlib import Path


def split_part(path: Path) -> tuple[Path, str]:
    """What is on the disk, and what follows its `#`. A file that has the whole name is taken as it is."""
    text = str(path)
    if not path.exists():
        for mark in reversed(list(re.finditer("#", text))):
            if mark.start() and (whole := Path(text[: mark.start()])).exists():
                return whole, text[mark.end() :]
    return path, ""


def part_in_name(name: str) -> str:
    """The part that an upload's name asks for. It follows the extension, so `take #2.xdf` asks for none."""
    found = re.search(r"\.[A-Za-z]{2,4}#(.+)", name)
    return found[1] if found else ""
