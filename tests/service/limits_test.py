"""Input past the limits of docs/robustness.md gets a message, and a kill leaves no file behind."""

import gzip
import json
import os
import sqlite3
import subprocess

from support import TUNER, Case, axpy_file, eventually


class Limits(Case):
    def test_a_file_without_end_is_refused(self):
        endless = self.folder / "endless.json"
        endless.symlink_to("/dev/zero")
        for words in (
            ("space", "--kernel", endless),
            ("space", "--kernel", "xgemm", "--space", endless),
            ("tune", "--kernel", "xaxpy", "--starts", endless),
            ("tune", "--workload", endless),
            ("bench", endless),
        ):
            self.assertIn("endless.json is too large", self.tuner(*words, status=2))

    def test_deep_nesting_is_refused(self):
        deep = self.write("deep.json", b'{"a":' + b"[" * 200_000 + b"]" * 200_000 + b"}")
        for words in (
            ("space", "--kernel", deep),
            ("space", "--kernel", "xgemm", "--space", deep),
            ("tune", "--kernel", "xaxpy", "--starts", deep),
            ("bench", deep),
            ("import", deep),
            ("replay", deep),
        ):
            self.assertIn("nested too deeply", self.tuner(*words, status=2))

    def test_a_small_archive_cannot_fill_the_memory(self):
        for start, piece in ((b'{"a":"', b"x"), (b'{"a":', b" "), (b'{"results":[[', b"0,")):
            bomb = self.write("bomb.gz", gzip.compress(start) + gzip.compress(piece * 10**7) * 999)
            self.assertIn("an entry of more than", self.tuner("import", bomb, status=2))

    def test_long_values_cannot_fill_it_either(self):
        entry = b'{"invalidity":"compile","configuration":{"A":"%d' + b"x" * 10**6 + b'"}},'
        entries = b"".join(gzip.compress(entry % i) for i in range(100))
        start, end = gzip.compress(b'{"results":['), gzip.compress(b"0]}")
        bomb = self.write("bomb.gz", start + entries + end)
        self.assertIn("different values take more", self.tuner("import", bomb, status=2))

    def test_results_have_a_bounded_number_of_parameters(self):
        results = [{"configuration": {f"P{i}": 1}, "invalidity": "compile"} for i in range(501)]
        file = self.write("t4.json", json.dumps({"results": results}).encode())
        self.assertIn("results[500]: it has more than 500", self.tuner("import", file, status=2))

    def test_a_row_of_many_cells_is_refused_unless_they_are_empty(self):
        padding = b"," * 100_000
        file = self.write("calls.csv", b"m,n,k\n1,1,1" + padding + b"\n1,1,1" + padding + b"7\n")
        self.assertIn("line 3: it has", self.tuner("tune", "--workload", file, status=2))

    def test_too_many_calls_are_refused_before_any_is_read(self):
        rows = b"".join(b"1,1,%d\n" % k for k in range(300_001))
        file = self.write("calls.csv", b"m,n,k\n" + rows)  # k = 0 would be refused too
        self.assertIn("more than 300000 different", self.tuner("--workload", file, status=2))

    def test_the_temporary_files_of_a_killed_command_go_and_those_in_use_stay(self):
        temporary = self.folder / "tmp"
        temporary.mkdir()
        env = {"TMPDIR": str(temporary)}
        self.take_in(axpy_file("Card", [1.0]))
        url = self.serve().url
        self.tuner("push", url, env=env)
        other = self.folder / "other.db"
        self.tuner("import", self.write("other.json", axpy_file("Other", [1.0])), "--db", other)
        lock = sqlite3.connect(other)
        self.addCleanup(lock.close)
        lock.execute("BEGIN IMMEDIATE")  # the pull waits with what it has downloaded
        with subprocess.Popen([TUNER, "pull", url, "--db", other], env=os.environ | env) as pulling:
            in_use = eventually(lambda: list(temporary.glob("*/file")))
            self.tuner("push", url, env=env)
            self.assertEqual(list(temporary.glob("*/file")), in_use)
            pulling.kill()
        self.tuner("push", url, env=env)
        self.assertEqual(list(temporary.iterdir()), [])
