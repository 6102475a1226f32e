"""The shape of a live source, and those that are not Bluetooth."""
