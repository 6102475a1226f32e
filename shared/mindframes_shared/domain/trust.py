"""A viewing's trust in plain words, the same in the terminal, in the notes and on the page."""

MIN_TRUST = 0.2  # luck alone seldom gives this much
CLEAR_TRUST = 0.7


def stood_out(trust: float | None) -> bool:
    """Whether anything in the EEG rose above its noise. Without a recording, nothing did."""
    return trust is not None and trust >= MIN_TRUST


def describe_trust(trust: float) -> str:
    if not stood_out(trust):
        return f"Nothing in the EEG stood out from noise and drift (trust {trust:.2f} of 1)."
    degree = "clearly" if trust >= CLEAR_TRUST else "partly"
    return (
        f"What stood out in the EEG {degree} repeats from one part of an interval to the next "
        f"(trust {trust:.2f} of 1). That shows a real change in the signal, not that it means interest."
    )
