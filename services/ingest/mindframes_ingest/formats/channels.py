"""Which electrode a channel's label names, and in what unit."""

import re
from collections.abc import Sequence

from mindframes_shared.domain.eeg.recording import ELECTRODES

_NUMBERS = {name.lower(): number for number, name in enumerate(ELECTRODES)} | {"fp1": 1, "fp2": 2}
_ELECTRODE = "(?P<id>tp9|af7|af8|tp10|fp1|fp2)"
_REST = r"(?P<rest>(?!\d).*)"
_NAMED = (
    re.compile(rf"(?:(?:raw|eeg|muse|ch(?:an(?:nel)?)?)[\W_]*(?:\d[\W_]*)?){{0,3}}{_ELECTRODE}{_REST}"),
    re.compile(rf"(?P<rest>[^(\[]+)[(\[]{_ELECTRODE}[)\]]"),
)
_NUMBERED_EEG = re.compile(
    rf"/?(?:(?:raw|muse)[\W_]*){{0,2}}eeg[\W_]*(?:ch(?:annel)?[\W_]*)?0?(?P<id>\d){_REST}"
)
_NUMBERED = re.compile(rf"(?:ch(?:an(?:nel)?)?|electrode)[\W_]*(?P<id>\d{{1,3}}){_REST}")
_MUSE_WIDTHS = (4, 5, 6)  # with its AUX channels; PPG and motion have three


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")


# What may follow an electrode's name in the label of its plain signal.
_PLAIN = re.compile(
    r"[\W_]*(?:(?:ref|fpz|raw|eeg)[\W_]*)?(?:(?:micro|milli|[umn]|[^a-z])?v(?:olts?)?[\W_]*)?"
)
# Early in what follows: something worked out from the signal, or another sensor.
_DERIVED = re.compile(
    r"[\W_]*(?:[a-z\d]+[ _])?(?:delta|theta|alpha|beta|gamma|(?:band)?power|psd|fft|mean|std|var(?:iance)?"
    "|rms|min|max|ratio|score|hsi|horseshoe|fit|quality|contact|impedance|status|good|valid|art[ie]fact|flag"
    "|ppg|optics?|acc(?:el[a-z]*)?|gyro[a-z]*)(?![a-z])"
)
# All that follows: another place on the head, as in a clinic's `Fp1-F7` or another maker's `ch1 (O1)`.
_OTHER_PLACE = re.compile(r"[\W_]*(?!fp[12])(?:(?:af|f|fc|ft|c|cp|t|tp|p|po|o)\d+|[fcpo]z)[\W_]*")
_PROCESSED = re.compile("filt|clean|notch|smooth|norm")
_MICROVOLTS = {
    _any_word("mv|millivolts?"): 1e3,
    _any_word("nv|nanovolts?"): 1e-3,
    re.compile(r"^\s*v(?:olts?)?\s*$"): 1e6,  # within a label, a V may be what is left of a garbled µV
}
_NOT_A_VOLTAGE = re.compile(
    _any_word(r"db|bels?|percent|z_?scored?|normali[sz]ed|standardi[sz]ed|a\.u|v\^?2|uv\^?2").pattern
    + "|[%²]"
)


def find_electrodes(labels: Sequence[str]) -> dict[int, int]:
    """For each electrode that is there, in the order of `ELECTRODES`, the position of its plainest label."""
    names = [label.strip().lower() for label in labels]
    named: dict[int, tuple[int, int]] = {}
    # A full cap has FP1 as well as AF7.
    for name, found in sorted(_plainest(names, *_NAMED).items(), key=lambda pair: pair[0].startswith("fp")):
        named.setdefault(_NUMBERS[name], found)
    plain = _plainest(names, _NUMBERED)
    by_number = _plainest(names, _NUMBERED_EEG) or (plain if len(plain) in _MUSE_WIDTHS else {})
    first = 0 if "0" in by_number else 1
    numbered = {n: by_number[str(first + n)] for n in range(len(ELECTRODES)) if str(first + n) in by_number}
    chosen = min(named, numbered, key=lambda found: min((rank for rank, _ in found.values()), default=9))
    return {number: place for number, (_, place) in sorted(chosen.items())}


def _plainest(names: Sequence[str], *patterns: re.Pattern[str]) -> dict[str, tuple[int, int]]:
    """For each name or number, the rank and position of its best label: plain, described, or processed."""
    found: dict[str, tuple[int, int]] = {}
    for place, name in enumerate(names):
        match = next(filter(None, (pattern.fullmatch(name) for pattern in patterns)), None)
        if match and not _DERIVED.match(rest := match["rest"]) and not _OTHER_PLACE.fullmatch(rest):
            rank = 0 if _PLAIN.fullmatch(rest) else 2 if _PROCESSED.search(rest) else 1
            key = match["id"].lstrip("0") or "0"
            found[key] = min(found.get(key, (rank, place)), (rank, place))
    return found


def unit_uv(unit: str) -> float | None:
    """For a unit, or a label that holds one: None if it is no voltage, and 1 if it is counts or unsaid."""
    words = unit.lower()
    if _NOT_A_VOLTAGE.search(words):
        return None
    return next((gain for pattern, gain in _MICROVOLTS.items() if pattern.search(words)), 1.0)
