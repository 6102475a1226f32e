"""Bluetooth's errors in plain words, each with what to do."""

from bleak.exc import BleakBluetoothNotAvailableError, BleakCharacteristicNotFoundError, BleakDBusError
from bleak.exc import BleakBluetoothNotAvailableReason as Reason

DROPPED = "The link dropped; reconnecting, so keep the headband on and close by."
SILENT = "The headband stopped sending; reconnecting, and if that fails switch it off and on."

_NO_ADAPTER = "This computer has no Bluetooth LE adapter; plug in a USB dongle, or use Mind Monitor over OSC."
_DENIED = (
    "Access to Bluetooth was denied; allow it for this program (macOS: Privacy & Security; Linux: join the "
    "bluetooth group; Docker: set apparmor=unconfined, and BLEAK_DBUS_AUTH_UID=-1 if user ids are remapped)."
)
_NO_BUS = (
    "The system's D-Bus, which Bluetooth needs, is not there; start dbus and bluetooth, "
    "or in a container mount /run/dbus."
)
_NO_DAEMON = "The Bluetooth service is not running; start it with `sudo systemctl start bluetooth`."
_REASONS = {
    Reason.NO_BLUETOOTH: _NO_ADAPTER,
    Reason.NO_BLE_CENTRAL_ROLE: _NO_ADAPTER,
    Reason.POWERED_OFF: "Bluetooth is switched off; switch it on.",
    Reason.DENIED_BY_USER: _DENIED,
    Reason.DENIED_BY_SYSTEM: _DENIED,
    Reason.DENIED_BY_UNKNOWN: _DENIED,
}
_DBUS_ERRORS = {
    "org.freedesktop.DBus.Error.ServiceUnknown": _NO_DAEMON,
    "org.freedesktop.DBus.Error.NameHasNoOwner": _NO_DAEMON,
    "org.freedesktop.systemd1.NoSuchUnit": _NO_DAEMON,
    "org.freedesktop.DBus.Error.AccessDenied": _DENIED,
    "org.bluez.Error.NotReady": _REASONS[Reason.POWERED_OFF],
}


def not_found(name: str | None) -> str:
    return (
        f"{f'No headband called {name}' if name else 'No headband'} was found; switch it off and on, "
        "bring it close, and close any other app that uses it."
    )


def lasting_remedy(error: Exception) -> str | None:
    """For an error that trying again will not cure until the user acts; else None."""
    if isinstance(error, BleakBluetoothNotAvailableError):
        return _REASONS.get(error.reason, "Bluetooth is not available; switch it off and on.")
    if isinstance(error, BleakCharacteristicNotFoundError):
        return "This device speaks neither Muse protocol that MindFrames knows; use Mind Monitor over OSC."
    if isinstance(error, FileNotFoundError | ConnectionRefusedError):
        return _NO_BUS
    if isinstance(error, PermissionError):
        return _DENIED
    # The name is on bleak's error, or on that of dbus-fast when the bus itself turns us away.
    name = error.dbus_error if isinstance(error, BleakDBusError) else getattr(error, "type", "")
    return _DBUS_ERRORS.get(name)


def remedy(error: Exception) -> str:
    cause = str(error).rstrip(".") or "no answer"
    return (
        lasting_remedy(error)
        or f"Bluetooth failed ({cause}); bring the headband close, or switch it off and on."
    )
