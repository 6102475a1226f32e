"""A Muse's replies to commands: JSON, in pieces of 20 bytes. They hold its serial number and address."""

import json
from contextlib import suppress
from typing import TypeAlias

Reply: TypeAlias = dict[str, str | int | float]

# Only these are passed on. The rest holds the name, serial number and address, or is unknown.
_HARMLESS_KEYS = frozenset({"rc", "ap", "sp", "tp", "hw", "fw", "bl", "bn", "pv", "bp", "ps"})
_PIECE_BYTES = 19
_MAX_REPLY_BYTES = 2048


def encode_reply(reply: Reply) -> list[bytes]:
    """The notifications in which a headband would send it."""
    text = json.dumps(reply, separators=(",", ":")).encode()
    pieces = (text[start : start + _PIECE_BYTES] for start in range(0, len(text), _PIECE_BYTES))
    return [bytes([len(piece)]) + piece.ljust(_PIECE_BYTES, b"\0") for piece in pieces]


def board_of(reply: Reply) -> str:
    """The code name of the model, such as `Blackcomb`, if the reply gives it."""
    return str(reply.get("sp", "")).partition("_")[0]


def battery_percent_of(reply: Reply) -> float | None:
    percent = reply.get("bp", "")
    return float(percent) if not isinstance(percent, str) and 0 <= percent <= 100 else None


class ReplyReader:
    """Joins pieces into replies, without identifiers. They are flat, so a lost piece spoils just one."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Reply]:
        *finished, unfinished = (self._unfinished + (data[1 : 1 + data[0]] if data else b"")).split(b"}")
        self._unfinished = unfinished[-_MAX_REPLY_BYTES:]
        replies = []
        for text in finished:
            with suppress(ValueError, RecursionError):
                fields = json.loads(b"{" + text.rpartition(b"{")[2] + b"}").items()
                replies.append(
                    {k: v for k, v in fields if k in _HARMLESS_KEYS and isinstance(v, str | int | float)}
                )
        return replies
