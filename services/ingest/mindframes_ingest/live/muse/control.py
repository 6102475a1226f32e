"""The control characteristic, the same on every Muse: commands go out, and JSON comes back in pieces."""

import json
from contextlib import suppress
from typing import TypeAlias

from mindframes_shared.contracts import relay

SERVICE_UUID = "0000fe8d-0000-1000-8000-00805f9b34fb"
CONTROL = relay.CONTROL
Reply: TypeAlias = dict[str, str | int | float]

# Only these are passed on. The rest holds the name, serial number and address, or is unknown.
_HARMLESS_KEYS = frozenset({"rc", "ap", "sp", "tp", "hw", "fw", "bl", "bn", "pv", "bp", "ps"})
_MODELS = {"Blackcomb": "Muse 2", "Aster": "Muse S", "Letto": "Muse S gen 2", "Athena": "Muse S Athena"}
_PIECE_BYTES = 19
_MAX_REPLY_BYTES = 2048


def uuid_of(characteristic: int) -> str:
    return f"273e{characteristic:04x}-4c4d-454d-96be-f03bac821358"


def encode_command(text: str) -> bytes:
    return bytes([len(text) + 1]) + text.encode("ascii") + b"\n"


def encode_reply(reply: Reply) -> list[bytes]:
    """The notifications in which a headband would send it."""
    text = json.dumps(reply, separators=(",", ":")).encode()
    pieces = (text[start : start + _PIECE_BYTES] for start in range(0, len(text), _PIECE_BYTES))
    return [bytes([len(piece)]) + piece.ljust(_PIECE_BYTES, b"\0") for piece in pieces]


def model_of(version: Reply) -> str:
    board = str(version.get("sp", "")).partition("_")[0]
    return "Muse 2016" if board.startswith("Rev") else _MODELS.get(board, "Muse")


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
