"""Kernels with planted bugs, beside right variants that round differently.

Each file in tests/variants labels its variants V on the lines that select them. The default, V=0,
is the only reference. A variant counts as right if its trial and `tuner verify` both pass.
"""
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCES = Path(__file__).parent.parent / "variants"
MILLION = 1_000_003


def vector(name, kind, size, access="ReadOnly", **fill):
    if access == "ReadOnly" and not fill:
        fill = {"FillType": "Random"}
    return {"Name": name, "Type": kind, "MemoryType": "Vector", "Size": size,
            "AccessType": access, **fill}


def scalar(name, kind, value):
    return {"Name": name, "Type": kind, "MemoryType": "Scalar", "FillValue": value}


ONE_SUM = [vector("y", "float", 1, "WriteOnly"), vector("x", "float", MILLION),
           scalar("n", "int32", MILLION)]

# The global size, the local size and the arguments.
PROBLEMS = {
    "reduction": (1, 1, ONE_SUM),
    "norm": (1, 1, ONE_SUM),
    "atomic_sum": (64, 8, [
        vector("y", "float", 1, "ReadWrite", FillValue=0), vector("x", "float", MILLION),
        vector("w", "float", MILLION, FillValue=1), scalar("n", "int32", MILLION)]),
    "stencil": (128 * 128, 16, [
        vector("y", "float", 128 * 128, "WriteOnly"), vector("x", "float", 128 * 128)]),
    "product": (32 * 32, 16, [
        vector("c", "double", 32 * 32, "ReadWrite", FillValue=0), vector("a", "double", 32 * 203),
        vector("b", "double", 203 * 32, FillValue=0.1)]),
    "scan": (4096, 64, [
        vector("sums", "float", 4096, "WriteOnly"), vector("places", "int32", 4096, "WriteOnly"),
        vector("x", "float", 4096)]),
    "histogram": (16384, 64, [
        vector("bins", "int32", 100, "ReadWrite", FillValue=0), vector("x", "int32", 16384 * 64)]),
    "nbody": (512, 16, [
        vector("velocity", "float4", 509, "ReadWrite", FillType="Random"),
        vector("place", "float4", 509), vector("mass", "float", 509, FillValue=2),
        scalar("step", "float", 1e-11)]),
    "halves": (256, 16, [vector("y", "half", 256, "WriteOnly"), vector("x", "half", 256 * 64)]),
}


def labels(name):
    """Whether each variant is right."""
    found = {}
    for condition, comment in re.findall(r"^#(?:el)?if (V ==.*?) *// (.*)$",
                                         (SOURCES / f"{name}.cl").read_text(), re.MULTILINE):
        verdicts = re.findall(r"\b(right|wrong):", comment)
        for number, verdict in zip(re.findall(r"\d+", condition), verdicts, strict=True):
            found[int(number)] = verdict == "right"
    return found


class Variants(unittest.TestCase):
    def tuner(self, *words):
        command = [os.environ["TUNER_PROGRAM"], *words, "--kernel", self.path,
                   "--db", self.path.with_suffix(".db"),
                   "--platform", os.environ.get("TUNER_TEST_PLATFORM", "portable")]
        return subprocess.run(command, capture_output=True, text=True, timeout=600)

    def judge(self, name):
        """Why each variant is wrong, or None."""
        size, group, arguments = PROBLEMS[name]
        self.path.write_text(json.dumps({
            "ConfigurationSpace": {"TuningParameters": [
                {"Name": "V", "Type": "int", "Values": str(sorted(labels(name))), "Default": 0}]},
            "KernelSpecification": {
                "Language": "OpenCL", "KernelName": "run",
                "KernelFile": str(SOURCES / f"{name}.cl"),
                "GlobalSize": {"X": size}, "LocalSize": {"X": group}, "Arguments": arguments}}))
        tuned = self.tuner("tune", "--evaluations", "100", "--json")
        self.assertEqual(tuned.returncode, 0, tuned.stderr)
        self.assertTrue(labels(name)[json.loads(tuned.stdout)["best"]["parameters"]["V"]])

        export = json.loads(self.tuner("export", "--format", "json", "--output", "-").stdout)
        causes = {trial["configuration"]["V"]: trial["cause"] for trial in export["trials"]
                  if trial["status"] not in ("ok", "cut short")}
        for variant in labels(name).keys() - causes.keys() - {0}:
            verified = self.tuner("verify", "--set", f"V={variant}")
            if verified.returncode != 0:
                causes[variant] = verified.stdout + verified.stderr
        return causes

    def test_there_are_enough(self):
        verdicts = [is_right for name in PROBLEMS for variant, is_right in labels(name).items()
                    if variant != 0]
        self.assertGreaterEqual(verdicts.count(False), 40)
        self.assertGreaterEqual(verdicts.count(True), 15)

    def test_each_is_judged_rightly(self):
        for name in PROBLEMS:
            with self.subTest(name), tempfile.TemporaryDirectory() as folder:
                self.path = Path(folder, "problem.json")
                causes = self.judge(name)
                wrong = {variant for variant, is_right in labels(name).items() if not is_right}
                self.assertEqual(causes.keys(), wrong, causes)
