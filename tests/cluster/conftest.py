from tests.server.conftest import eeg, talk  # noqa: F401
