"""Whole scripts: the tutorial's, and one that is interrupted in a terminal."""

import os
import pty
import re
import signal
import subprocess
import sys

from support import ROOT, Case

LONG = """
from support import ADD, add_arguments
import tuner
def tune(**limit):
    params = {"block_size_x": range(1, 1000)}
    return tuner.tune_kernel("add", ADD, 1000, add_arguments(), params, **limit)
try:
    tune(budget="10m")
except KeyboardInterrupt:
    print("reused", tune(evaluations=1, quiet=True)[1]["reused"])
"""


class Scripts(Case):
    def test_the_tutorial_runs_as_it_is_written(self):
        text = (ROOT / "docs/tutorial.md").read_text()
        (self.folder / "product.cl").write_text(re.findall(r"```c\n(.*?)```", text, re.S)[1])
        script = "\n".join(re.findall(r"```python\n(.*?)```", text, re.S))
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("verified", done.stdout)
        self.assertRegex(done.stdout, r"\{'GROUP': \d+, 'ROWS': \d+\}\nNone\n")

    def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_trials(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen(
            [sys.executable, "-B", "-c", LONG],
            cwd=ROOT / "tests/python", stdout=subprocess.PIPE, stderr=theirs, text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as script:
            os.close(theirs)
            shown = b""
            while not re.search(rb"\r([3-9]|\d\d+) trials, 0 failed, \d+ s left, best", shown):
                shown += os.read(ours, 1000)
            script.send_signal(signal.SIGINT)
            self.assertGreaterEqual(int(script.communicate()[0].split()[1]), 3)
