"""Which viewings a judgement rests on, and why the others do not count."""

from collections.abc import Sequence

from mindframes_classifier.learning.labels import Labelled
from mindframes_shared.contracts.reports.learning import LeftOut

_N_NAMED = 10  # in one sentence


def real_or_all(viewings: Sequence[Labelled]) -> list[Labelled]:
    """Simulated viewings count only where there is no real EEG, so that no person is scored by them."""
    has_real = any(not one.simulated and one.viewing.usable.any() for one in viewings)
    return [one for one in viewings if not (has_real and one.simulated)]


def to_borrow(borrowed: Sequence[Labelled], own: Sequence[Labelled]) -> list[Labelled]:
    """Only real EEG is lent, and only to real EEG."""
    return [] if any(one.simulated for one in own) else [one for one in borrowed if not one.simulated]


def left_out(viewings: Sequence[Labelled]) -> tuple[LeftOut, ...]:
    kept = set(map(id, real_or_all(viewings)))
    return tuple(
        LeftOut(
            one.id, one.name, _why_not(one) if id(one) in kept else "it is simulated, and others are real"
        )
        for one in viewings
        if not (one.has_both and id(one) in kept)
    )


def naming(viewings: Sequence[LeftOut]) -> str:
    """A sentence to follow another; empty if every viewing counts."""
    named = [f"{one.name}, as {one.reason}" for one in viewings[:_N_NAMED]]
    more = [f"and {len(viewings) - _N_NAMED} more"] * (len(viewings) > _N_NAMED)
    return f" Not counted: {'; '.join(named + more)}." if named else ""


def _why_not(one: Labelled) -> str:
    if not one.viewing.usable.any():
        return "it has no usable EEG"
    if len(set(one.ratings)) > 1:
        return "its ratings differ only where the EEG is not usable"
    if one.ratings:
        return f"every rating is {one.ratings[0]:g}" if len(one.ratings) > 1 else "it has only one rating"
    return f"it has no ratings, and no {'dull' if 1 in one.labels else 'interesting'} interval"
