import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindframes_shared.domain.choice import Choice, Length, parse_length
from mindframes_shared.domain.errors import InputError


@pytest.mark.parametrize(
    ("text", "duration_s"),
    [
        *[
            (text, 300)
            for text in ("5m", "5M", " 5 min ", "5mins", "5 Minutes", "300", "300s", "5:00", "0:05:00")
        ],
        *[(text, 5400) for text in ("1.5h", "1,5 h", "1h30m", "1h 30min", "1 hour 30 minutes", "1:30:00")],
        ("2m30s", 150),
        ("90\u00a0sec", 90),
    ],
)
def test_times_as_people_type_them(text, duration_s):
    assert parse_length(text) == Length(duration_s=duration_s)


@pytest.mark.parametrize("text", ["12.5%", "12,5 %", "12.5 percent"])
def test_shares_as_people_type_them(text):
    assert parse_length(text) == Length(share=0.125)


def test_auto_has_no_budget():
    assert parse_length("Auto").budget_s(600) is None


@pytest.mark.parametrize(
    "text", ["", "0", "0%", "101%", "-5m", "0.2", "nan", "inf", "1e9", "5x", "1 30", "1,000s", "m"]
)
def test_nonsense_is_refused_with_a_remedy(text):
    with pytest.raises(InputError, match=r"; (write|give) "):
        Choice(length=text)


@given(st.text("0123456789.,:% hmsinauto-", max_size=12))
def test_any_text_is_a_positive_length_or_refused(text):
    try:
        budget_s = parse_length(text).budget_s(100)
    except InputError:
        return
    assert budget_s is None or budget_s > 0


def test_a_choice_names_the_accepted_values():
    with pytest.raises(InputError, match="auto, interest, words, arousal, memorability, blend"):
        Choice(by="fun")
    with pytest.raises(InputError, match="recording alone"):
        Choice(by="arousal", missed=True)
