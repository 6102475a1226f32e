"""The page and Python show a time alike."""

import json
import subprocess
from pathlib import Path

from mindframes_shared.domain.times import format_time

WEB = Path(__file__).parent.parent / "web"
KNOWN = {-3: "0:00", 0.5: "0:01", 2.5: "0:03", 80.49: "1:20", 80.6: "1:21", 59.5: "1:00", 3599.5: "1:00:00"}


def test_the_page_and_python_round_a_time_alike():
    times_s = [*KNOWN, *(hundredths / 100 for hundredths in range(0, 8_640_000, 2345))]
    script = f"""
        import {{ formatTime }} from "./src/ui/format";
        console.log(JSON.stringify({json.dumps(times_s)}.map((timeS) => formatTime(timeS))));
    """
    esbuild = [WEB / "node_modules/.bin/esbuild", "--bundle"]
    bundle = subprocess.check_output(esbuild, input=script.encode(), cwd=WEB)
    shown = json.loads(subprocess.check_output(["node"], input=bundle))
    assert shown == list(map(format_time, times_s))
    assert shown[: len(KNOWN)] == list(KNOWN.values())
