"""The MindFrames command and Python client."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mindframes.client.api import ApiError, Client

__all__ = ["ApiError", "Client"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command does not pay for the client."""
    if name not in __all__:
        raise AttributeError(name)
    from mindframes.client import api

    return getattr(api, name)
