"""From the log of a viewer's corrections to what they add up to."""

from collections.abc import Iterable

from mindframes_api.catalog.records import EditRecord
from mindframes_shared.domain.timeline import Edits, Moment, Span

MAX_EDITS = 2000


def fold(log: Iterable[EditRecord]) -> Edits:
    """A later edit of a moment replaces an earlier one, and inherits its note."""
    kept: list[Moment] = []
    dropped: list[Span] = []
    for edit in log:
        now, was = Span(edit.start_s, edit.end_s), Span(edit.was_start_s, edit.was_end_s)
        replaced = [moment for moment in kept if _same_moment(moment, now) or _same_moment(moment, was)]
        kept = [moment for moment in kept if moment not in replaced]
        if edit.action == "drop":
            dropped.append(now)
            continue
        # What was trimmed off must not come back on its score.
        offcuts = Span(was.start_s, min(now.start_s, was.end_s)), Span(max(now.end_s, was.start_s), was.end_s)
        dropped += [offcut for offcut in offcuts if offcut.duration_s > 0]
        note = "\n".join(m.note for m in replaced if m.note) if edit.note is None else edit.note
        kept.append(Moment(now.start_s, now.end_s, None, "viewer", note=note))
    return Edits(tuple(sorted(kept, key=lambda moment: moment.start_s)), tuple(dropped))


def _same_moment(one: Span, other: Span) -> bool:
    shared_s = min(one.end_s, other.end_s) - max(one.start_s, other.start_s)
    return shared_s > 0 and 2 * shared_s > min(one.duration_s, other.duration_s)
