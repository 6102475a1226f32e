"""The control characteristic, the same on every Muse: commands go out, and replies come back."""

from mindframes_shared.contracts import relay
from mindframes_shared.formats.muse_replies import Reply, board_of

SERVICE_UUID = "0000fe8d-0000-1000-8000-00805f9b34fb"
CONTROL = relay.CONTROL

_MODELS = {"Blackcomb": "Muse 2", "Aster": "Muse S", "Letto": "Muse S gen 2", "Athena": "Muse S Athena"}


def uuid_of(characteristic: int) -> str:
    return f"273e{characteristic:04x}-4c4d-454d-96be-f03bac821358"


def encode_command(text: str) -> bytes:
    return bytes([len(text) + 1]) + text.encode("ascii") + b"\n"


def model_of(version: Reply) -> str:
    board = board_of(version)
    return "Muse 2016" if board.startswith("Rev") else _MODELS.get(board, "Muse")
