"""What the rule found, in words. An evaluation and a training say it with the same sentences."""

from collections.abc import Mapping

from mindframes_shared.contracts.learning import MIN_VIEWINGS
from mindframes_shared.contracts.reports.learning import Decision, Standing, Unit

SIMULATED = "Some of this EEG is simulated, so it says nothing about real accuracy."
WORTH_USING = "it is worth using"
_OTHERS = {"index": "The untrained score", "classic": "The classic model", "artefacts": "The control"}


def on_chance(standing: Standing, unit: Unit) -> str:
    figures = (
        f"on {'people' if unit == 'person' else 'viewings'} that it had not seen, it put an interval "
        f"labelled interesting above a dull one {standing.auc:.0%} of the time "
        f"({standing.auc_low:.0%} to {standing.auc_high:.0%}; guessing gives 50%)"
    )
    if standing.beats_chance:
        return f"The trained model beats chance: {figures}."
    return f"The trained model is no better than chance yet: {figures}, which luck could explain."


def on_use(standing: Standing, decision: Decision, *, replacing: bool, outcome: str = WORTH_USING) -> str:
    """`outcome` is what follows from a promotion. With `replacing`, an earlier model is in use."""
    rival = "the version in use" if replacing else "the untrained score"
    if not standing.beats_chance:
        if replacing:
            return "So these labels do not support the version in use; add more, or use the untrained score."
        return f"So it does not replace {rival}."
    if decision.gain is None:
        n_missing = MIN_VIEWINGS - decision.n_units
        return (
            f"A trained version is in use, and a new one can be compared with it after {n_missing} more "
            f"rated viewing{'s' if n_missing > 1 else ''}."
        )
    figures = f"{decision.auc:.0%} against {decision.current_auc:.0%}"
    figures += f" on the {decision.n_units} newer viewings" if replacing else ""
    if decision.promote:
        return f"It is clearly ahead of {rival} ({figures}), so {outcome}."
    return f"It is not clearly ahead of {rival} ({figures}), so it does not replace it."


def on_control(control: Standing, *, is_ahead: bool) -> str:
    words = f"a control that sees only blinks, muscle and amplitude ({control.auc:.0%})"
    if is_ahead:
        return f"It also beats {words}."
    return f"It is not clearly ahead of {words}, so it may be reading those and not the brain."


def on_others(models: Mapping[str, Standing]) -> list[str]:
    passed = (name for name in _OTHERS if models[name].beats_chance)
    return [f"{_OTHERS[name]} does beat chance, with {models[name].auc:.0%}." for name in passed]
