"""Helpers for every test folder."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
MINDFRAMES = [sys.executable, "-m", "mindframes"]

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real recordings and media are not here")


def lacking(reason):
    """Skip the test for want of a program or a right. CI has them all, so there it fails."""
    (pytest.fail if os.environ.get("TESTS_NEED_EVERYTHING") else pytest.skip)(reason)


def until(condition, timeout_s=60, every_s=0.05):
    """The first truthy value of `condition`."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(every_s)
    return value


def mindframes(*args, **options):
    return subprocess.run([*MINDFRAMES, *map(str, args)], capture_output=True, text=True, **options)


def mindframes_json(*args, **options):
    result = mindframes(*args, "--json", **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*args, **options):
    """The one sentence with which the command turns bad input down."""
    result = mindframes(*args, **options)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr.splitlines()[-1]


def holds(moments, time_s):
    return any(moment.start_s <= time_s < moment.end_s for moment in moments)
