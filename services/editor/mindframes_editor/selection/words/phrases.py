"""The turns of phrase in `phrases.toml`, as patterns to search `Sentence.plain` with."""

import re
import tomllib
from pathlib import Path

from mindframes_shared.formats.text import UNSPACED

_TABLE = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
_BEGIN, _END = rf"(?<![^\W{UNSPACED}])", rf"(?![^\W{UNSPACED}])"
_FILLER = (
    r"u+[mh]+|e+r+m?|ah|oh|mm+|hm+|mm-hmm|okay|ok|kay|all right|alright|right|well|yeah|yes|yep|so|now"
    r"|you know|i mean"
)
_PLACED = {"opening": f"^(?:(?:{_FILLER}) )*(?:{{}})", "anywhere": "{}", "closing": "(?:{})$"}


def _pattern(where: str, spaced: str, unspaced: str = "") -> re.Pattern[str]:
    whole_words = f"{_BEGIN}(?:{_either(spaced)}){_END}"
    return re.compile(_PLACED[where].format(_either(f"{whole_words}\n{unspaced}")))


def _either(lines: str) -> str:
    return "|".join(filter(None, lines.splitlines()))


def _list_of(count: str) -> re.Pattern[str]:
    listed = _TABLE["listed"]
    spaced = rf"""(?:{count}) (?:\S+ ){{0,2}}(?:{_either(listed["spaced"])})
(?:there are|there were|here are|i have|we have) (?:\S+ )?(?:{count})(?: \S+){{0,2}}s"""
    return _pattern("anywhere", spaced, f"(?:{count}) ?(?:{_either(listed['unspaced'])})")


def _item(count: str, ordinal: str, unspaced: str) -> re.Pattern[str]:
    spaced = rf"""(?:(?:and|then|but|y|et|und) )*(?:(?:the|my|our|a|el|la|le|der|die|das|il|o) )?(?:{ordinal})
(?:(?:and|then) )*(?:number|step|rule|reason|point|tip|lesson|stage|phase|option) (?:number )?(?:{count})"""
    return _pattern("opening", spaced, unspaced)


REVERSAL = _pattern(**_TABLE["reversal"])
REFUTATION = _pattern(**_TABLE["refutation"])
DANGLING = _pattern(**_TABLE["dangling"])
CONTINUING = _pattern(**_TABLE["continuing"])
NEW_TOPIC = _pattern(**_TABLE["new_topic"])
FOIL = _pattern(**_TABLE["foil"])
NEXT_ITEM = _pattern(**_TABLE["next_item"])
LAST_ITEM = _pattern(**_TABLE["last_item"])
ADVERT = _pattern(**_TABLE["advert"])
ASIDE = _pattern(**_TABLE["aside"])
MAYBE_ASIDE = _pattern(**_TABLE["maybe_aside"])
INTRODUCED = _pattern(**_TABLE["introduced"])
STRESSING = _pattern(**_TABLE["stressing"])
SIGNPOST = _pattern(**_TABLE["signpost"])
DEFINING = _pattern(**_TABLE["defining"])
LEADING_IN = _pattern(**_TABLE["leading_in"])
UNFINISHED = _pattern(**_TABLE["unfinished"])
HESITANT_END = _pattern(**_TABLE["hesitant_end"])
HESITANT_START = _pattern(**_TABLE["hesitant_start"])
# By how many items are announced, and by the place of the item that is opened.
LIST_OF = {n: _list_of(place["count"]) for n, place in enumerate(_TABLE["places"], 1) if n > 1}
ITEM = {n: _item(**place) for n, place in enumerate(_TABLE["places"], 1)}
