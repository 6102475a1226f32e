import pytest

from mindframes_shared.formats.text import decode_text

SENTENCES = [
    ("cp1252", "Le garçon a mangé une crêpe, n\u2019est-ce pas ?"),
    ("cp1252", "Grüße aus München, schön!"),
    ("cp1250", "Dzień dobry, proszę usiąść."),
    ("cp1251", "Привет, мир!"),
    ("gbk", "今天我们讨论记忆。"),
    ("cp932", "今日は記憶について話します。"),
]


@pytest.mark.parametrize(("code_page", "sentence"), SENTENCES)
def test_one_sentence_is_enough_to_tell_the_encoding(code_page, sentence):
    text = f"1\r\n00:00:01,000 --> 00:00:03,000\r\n{sentence}\r\n"
    for encoding in (code_page, "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
        assert decode_text(text.encode(encoding)) == text, encoding


def test_the_only_accent_may_come_late():
    text = "1.0,2.5\n" * 50_000 + "3.0,début\n"
    assert decode_text(text.encode()) == text


def test_nothing_and_binary_data_raise_no_error():
    assert decode_text(b"") == ""
    assert decode_text(b"\x89PNG\r\n\x1a\n" + bytes(100)).startswith("\ufffdPNG")
