"""A Muse's Bluetooth link and its two protocols."""
