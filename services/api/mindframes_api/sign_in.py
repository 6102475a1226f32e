"""The owner's token, and the link that carries it."""

import secrets
from urllib.parse import quote

from mindframes_shared.domain.errors import InputError
from mindframes_shared.runtime.settings import Settings
from mindframes_shared.storage.files import atomic_path

# The hosts that `localhost` reaches, and the address through which it does.
LOOPBACK_OF = {"127.0.0.1": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::1": "::1", "::": "::1"}


def new_token() -> str:
    return secrets.token_hex(24)


def owner_token(settings: Settings) -> str:
    if settings.token:
        return settings.token.get_secret_value()
    if (settings.data_dir / "address").exists() and not (settings.data_dir / "token").exists():
        raise InputError("The server was given its token in MINDFRAMES_TOKEN; set that here too.")
    return _read(settings, "token")


def local_address(host: str, port: int) -> str:
    """Where this computer reaches a server that listens on `host`.

    By name if it can, since YouTube refuses some videos to a page on an IP address.
    """
    host = "localhost" if host in LOOPBACK_OF else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def prepare_sign_in(settings: Settings, port: int) -> None:
    """Make the token at first start, and leave the address where `mindframes token` finds it."""
    url = settings.public_url or local_address(settings.host, settings.public_port or port)
    _write(settings, "address", url.rstrip("/"))
    if not settings.token and not (settings.data_dir / "token").exists():
        _write(settings, "token", new_token())


def address(settings: Settings) -> str:
    return _read(settings, "address")


def sign_in_link(settings: Settings) -> str:
    """The token is in the fragment, which a browser never sends."""
    return f"{address(settings)}/#token={quote(owner_token(settings), safe='')}"


def _read(settings: Settings, name: str) -> str:
    path = settings.data_dir / name
    if text := path.exists() and path.read_text().strip():
        return text
    raise InputError(
        f"{settings.data_dir} has no {name} yet; start `mindframes serve`, "
        "or set MINDFRAMES_DATA_DIR to the folder that it serves."
    )


def _write(settings: Settings, name: str, text: str) -> None:
    path = settings.data_dir / name
    if not path.exists() or path.read_text() != text:  # so that a server can start on a full disk
        with atomic_path(path, durable=True) as partial:
            partial.write_text(text)
