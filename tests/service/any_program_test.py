"""trace, tune and run on a program that uses OpenCL alone."""

import json
import os
import stat
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import TUNER, sql

USER = str(Path(TUNER).with_name("opencl-user"))
TIMEOUT_S = 300


class AnyProgram(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = os.environ | {
            "TUNER_DB": str(self.folder / "results.db"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
        }

    def call(self, *words, status=0, **variables):
        done = subprocess.run(
            [str(word) for word in words], cwd=self.folder, env=self.environment | variables,
            capture_output=True, text=True, timeout=TIMEOUT_S,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def json_of(self, command, *words):
        return json.loads(self.call(TUNER, command, "--json", *words).stdout)

    def tune(self, *scenarios, reruns=0):
        limits = "--evaluations", 8, "--seed", 1, "--reruns", reruns
        return self.json_of("tune", *limits, "--", USER, *scenarios)

    def run_tuned(self, *scenarios, **variables):
        """What --verbose says, once the output has proved to be the untuned one."""
        tuned = self.call(TUNER, "run", "--verbose", "--", USER, *scenarios, **variables)
        self.assertEqual(tuned.stdout, self.call(USER, *scenarios, **variables).stdout)
        return tuned.stderr

    def test_the_profile_counts_all_threads_and_processes(self):
        script = f"{USER} threads; {USER} image plain"
        profile = self.json_of("trace", "--timeline", "t.json", "--", "sh", "-c", script)
        kernels = [(k["name"], k["launches"], k["global"], k["local"]) for k in profile["kernels"]]
        self.assertEqual(kernels, [("swap", 30, [1024, 1024], None), ("mirror", 1, [64, 32], None)])
        self.assertAlmostEqual(sum(each["share"] for each in profile["kernels"]), 1)
        calls = {each["name"]: each["calls"] for each in profile["transfers"] + profile["compiles"]}
        self.assertEqual(
            calls, {"clEnqueueReadBuffer": 3, "clEnqueueReadImage": 1, "clBuildProgram": 4}
        )
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        spans = [each["dur"] / 1000 for each in events if each.get("cat") == "kernel"]
        self.assertEqual(len(spans), 31)
        self.assertAlmostEqual(sum(spans), profile["kernel_ms"])
        self.assertIn("ignores OPENCL_LAYERS", self.call(TUNER, "trace", "true").stderr)

    def test_captures_are_private_t1_files_that_reproduce_the_programs_output(self):
        for scenario in ("image", "sub-buffers", "in-place", "user-event", "threads"):
            with self.subTest(scenario):
                traced = self.call(TUNER, "trace", "--capture", scenario, "--", USER, scenario)
                self.assertEqual(traced.stdout, self.call(USER, scenario).stdout)
                (file,) = (self.folder / scenario).glob("*.json")
                self.assertRegex(file.name, "^(swap|mirror)_")
                for each in (self.folder / scenario).rglob("*"):
                    self.assertEqual(stat.S_IMODE(each.stat().st_mode) & 0o77, 0, each)
                result = self.json_of("tune", "--kernel", file, "--evaluations", 1)
                self.assertEqual((result["reference"], result["failed"]), ("data", 0))
        again = self.call(TUNER, "trace", "--capture", "image", "--", USER, "image")
        self.assertIn("is there already", again.stderr)
        for scenario, why in (("overlap", "out and in overlap in part"), ("gated", "a user event")):
            self.assertIn(why, self.call(TUNER, "trace", "--capture", "c", USER, scenario).stderr)

    def test_a_winner_is_applied_only_to_the_launch_that_it_was_tuned_for(self):
        summary = self.tune("slow", reruns=2)
        (launch,) = summary["launches"]
        self.assertTrue(launch["applied"], launch["why_kept"])
        self.assertEqual(summary["program"]["runs"], 2)
        self.assertRegex(self.run_tuned("slow"), r"applied swap \(1024×1024\): local size \d+×")
        self.assertIn("kept swap", self.run_tuned("slow", EXTRA="1"))
        self.assertNotIn("applied", self.run_tuned("threads", "user-event", "image"))
        sql(self.folder / "results.db", "UPDATE devices SET description = "
            "json_set(description, '$.driver', 'older')")
        self.assertIn("another device or driver", self.run_tuned("slow"))

    def test_a_kernel_that_depends_on_its_local_size_keeps_its_output(self):
        (launch,) = self.tune("reveal")["launches"]
        self.assertIn("it uses get_local_", launch["why_kept"])
        self.call(TUNER, "trace", "--capture", "c", "--", USER, "reveal")
        (file,) = (self.folder / "c").glob("*.json")
        self.call(TUNER, "--kernel", file, "--evaluations", 3, "--seed", 1)
        causes = sql(self.folder / "results.db", "SELECT cause FROM trials WHERE cause != ''")
        self.assertEqual(
            {cause.split(", ")[-1] for (cause,) in causes}, {"out differs from the reference"}
        )

    def test_a_cached_binary_is_traced_to_its_source_if_it_was_made_under_the_layer(self):
        self.call(USER, "cached")
        (launch,) = self.tune("cached")["launches"]
        self.assertIn("empty the cache", launch["why_kept"])
        (self.folder / "program.bin").unlink()
        self.call(TUNER, "trace", "--capture", "c", "--", USER, "cached")
        (launch,) = self.tune("cached")["launches"]
        self.assertTrue(launch["applied"], launch["why_kept"])
        self.assertIn("applied swap", self.run_tuned("cached"))

    def test_the_program_is_started_once_unless_reruns_are_asked_for(self):
        script = f"echo started >> log; {USER} slow"
        summary = self.call(TUNER, "tune", "--evaluations", 8, "--", "sh", "-c", script).stdout
        self.assertIn("whole program", summary)
        self.assertEqual((self.folder / "log").read_text(), "started\n")

    def test_bad_requests_are_refused(self):
        self.assertIn("nothing to tune", self.call(TUNER, "tune", "--", "true", status=1).stderr)
        self.call(TUNER, "tune", "--", "./absent", status=127)
        self.call(TUNER, "tune", "--kernel", "xgemm", "--", USER, status=2)
        self.call(TUNER, "tune", "--", status=2)
