"""tune_kernel and run_kernel, as Kernel Tuner's users call them."""

import json
import math
import subprocess
from operator import itemgetter
from pathlib import Path

import numpy as np
from support import ADD, Case, add_answer, add_arguments, failed, tried

import tuner
from tuner.file_utils import store_output_file
from tuner.jobs import PROGRAM

PARTIAL_SUMS = """
__kernel void sums(__global float* out, __global const float* x, int n) {
  float sum = 0;
  for (int i = get_global_id(0); i < n - SKIP; i += get_global_size(0)) sum += x[i];
  out[get_global_id(0)] = sum;
}
"""


def tune_add(params, arguments=None, source=ADD, **keywords):
    given = arguments or add_arguments()
    return tuner.tune_kernel("add", source, 1000, given, params, quiet=True, **keywords)


class Tuning(Case):
    def test_an_objective_has_a_winner_of_its_own(self):
        _, env = tune_add({"block_size_x": [8, 64]}, objective="Time * time")
        self.assertEqual(env["objective"], "time*time")
        self.assertAlmostEqual(env["gain"], env["speedup"] ** 2)
        self.assertIsNone(tuner.best("add"))
        self.assertEqual(tuner.best("add", objective="time*time")["block_size_x"],
                         env["best_config"]["block_size_x"])

    def test_bad_candidates_are_data_and_records_have_kernel_tuners_fields(self):
        arguments = add_arguments()
        params = {"block_size_x": np.array([64]), "BUG": range(5)}
        results, env = tune_add(
            params,
            arguments,
            answer=add_answer(*arguments),
            metrics={"rate": lambda p: 1 / p["time"], "twice": "2 * rate"},
            objective="rate",
            objective_higher_is_better=True,
        )
        causes = failed(results, "BUG")
        self.assertEqual(
            {bug: cause.split(":")[0] for bug, cause in causes.items()},
            {1: "wrong result", 2: "crashed", 3: "build failed", 4: "wrong result"},
        )
        fastest = min(results, key=lambda record: record["time"])
        self.assertEqual((fastest["BUG"], env["best_config"]["BUG"]), (0, 0))
        self.assertEqual(fastest["twice"], 2 / fastest["time"])
        self.assertLessEqual(
            {"times", "compile_time", "verification_time", "benchmark_time", "timestamp"},
            set(fastest),
        )
        self.assertFalse(arguments[0].any())
        json.dumps([results, env])
        store_output_file("t4", results, params)
        subprocess.run([PROGRAM, "import", "t4.json"], check=True, capture_output=True)

    def test_an_answer_that_no_set_gives_is_an_error(self):
        arguments = add_arguments()
        nearly = [arguments[1] + arguments[2] + 0.01, None, None, None]
        with self.assertRaisesRegex(tuner.JobError, "wrong result.*argument 0"):
            tune_add({"block_size_x": [64]}, arguments, answer=nearly)
        _, env = tune_add({"block_size_x": [64]}, arguments, answer=nearly, atol=0.02)
        self.assertIn("0.02", env["reference"])

    def test_functions_give_the_source_the_restrictions_and_the_grid(self):
        def source(p):
            assert p["items"] != 3
            return f"""
            __kernel void add(__global float* c, __global float* a, __global float* b, int n) {{
              for (int k = 0, i = get_global_id(0) * {p["items"]}; k < {p["items"]}; ++k, ++i)
                if (i < n) c[i] = {p["sum"]};
            }}"""

        results, _ = tune_add(
            {"block_size_x": [8, 32], "items": [1, 3, 4], "sum": ["a[i] + b[i]", "b[i] + a[i]"]},
            source=source,
            answer=add_answer,
            grid_div_x=["block_size_x", lambda p: p["items"]],
            restrictions=[
                lambda p: math.log2(p["items"]).is_integer(),
                lambda items, sum: items == 4 or sum.startswith("a"),
                "block_size_x * items <= 32",
            ],
        )
        self.assertEqual(failed(results, "items"), {})
        order = itemgetter("block_size_x", "items", "sum")
        self.assertEqual(
            [(r["block_size_x"], r["items"], r["sum"][0]) for r in sorted(results, key=order)],
            [(8, 1, "a"), (8, 4, "a"), (8, 4, "b"), (32, 1, "a")],
        )

    def test_a_restriction_with_many_distinct_cases_fits(self):
        params = {"block_size_x": [64], "A": range(90), "B": range(90), "C": range(8)}

        def allows(p):
            return (p["A"] * 7919 + p["B"] * 104729) % 1009 % 8 == p["C"]

        results, _ = tune_add(params, restrictions=allows, evaluations=3)
        self.assertGreaterEqual(len(results), 3)
        self.assertTrue(all(map(allows, results)))

    def test_verify_decides_and_its_exception_reaches_the_caller(self):
        x = np.ones(4096, np.float32)

        def tune(verify):
            return tuner.tune_kernel(
                "sums", PARTIAL_SUMS, "groups", [np.zeros(64, np.float32), x, np.int32(x.size)],
                {"block_size_x": [8], "groups": [2, 8], "SKIP": [1, 0]},
                grid_div_x=[], answer=[x.sum(), None, None], verify=verify, quiet=True,
            )

        results, env = tune(lambda ours, got, atol: np.isclose(ours[0], got[0].sum(), atol=atol))
        right = [each for each in results if "__error__" not in each]
        self.assertEqual(tried(right, "groups", "SKIP"), [(2, 0), (8, 0)])
        self.assertEqual(env["best_config"]["SKIP"], 0)
        with self.assertRaisesRegex(tuner.JobError, "verify has rejected"):
            tune(lambda ours, got: False)
        with self.assertRaises(ZeroDivisionError):
            tune(lambda ours, got: 1 / 0)
        with self.assertRaisesRegex(tuner.InputError, "True or False"):
            tune(lambda ours, got: (False, "mismatch"))
        with self.assertRaisesRegex(tuner.InputError, "holds the device"):
            tune(lambda ours, got: tuner.run_kernel("add", ADD, 8, add_arguments(8), {}))

    def test_values_reach_the_kernel_as_python_has_them(self):
        source = "__kernel void k(__global float* y, int n) { y[0] = 7 / D; y[1] = n + FLAG; }"
        out = tuner.Buffer(np.zeros(2, np.float32), compare="none")
        after = tuner.run_kernel(
            "k", source, 1, [out, tuner.Scalar(lambda p: len(p), np.int32)],
            {"block_size_x": 1, "u": True}, defines={"FLAG": "u", "D": "2u"},
        )
        self.assertEqual(list(after[0]), [3, 3])
        results, _ = tuner.tune_kernel(
            "k", source, 1, [out.array, tuner.Scalar(lambda p: {0: 5}[p["FLAG"]], np.int32)],
            {"block_size_x": [1], "D": [2, 2.5], "FLAG": [0, 1]}, answer=[[3, 5], None], quiet=True,
        )
        right = [each for each in results if "__error__" not in each]
        self.assertEqual(tried(right, "D", "FLAG"), [(2, 0)])

    def test_stored_trials_serve_the_same_data_or_any_with_a_cache(self):
        def reused(seed, **keywords):
            params = {"block_size_x": [16, 32, 64]}
            results, env = tune_add(params, add_arguments(seed=seed), **keywords)
            self.assertEqual(len(results), 3)
            return env["reused"] > 0

        self.assertEqual([reused(0), reused(0), reused(1)], [False, True, False])
        self.assertEqual([reused(2, cache="kept"), reused(3, cache="kept")], [False, True])
        written = json.loads(Path("kept.json").read_text())
        self.assertEqual(set(written["cache"]), {"16", "32", "64"})
        tune_add({"block_size_x": [8]}, cache="kept", database="other.db")
        self.assertEqual(json.loads(Path("kept.1.json").read_text()), written)
        Path("theirs.json").write_text('{"cache": {}}')
        with self.assertRaisesRegex(tuner.InputError, "would replace theirs.json"):
            reused(0, cache="theirs.json")

    def test_run_kernel_returns_all_arguments(self):
        Path("half.h").write_text("float half_of(float x) { return x / DIVISOR; }")
        Path("main.cl").write_text("""#include "half.h"
            __kernel void halve(__global float* x, int n) {
              for (int i = get_global_id(0); i < n; i += get_global_size(0))
                x[i] = half_of(x[i]) + i;
            }""")
        x = np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3))

        def run(n):
            return tuner.run_kernel(
                "halve", ["main.cl", "half.h"], 4, [x, n], {"block_size_x": 2, "two": 2},
                defines={"DIVISOR": "two"},
            )

        after, count = run(6)
        np.testing.assert_array_equal(after, x / 2 + [[0, 2, 4], [1, 3, 5]])
        self.assertEqual((count, x[1, 2]), (6, 5))
        with self.assertRaisesRegex(tuner.JobError, "wrote .* argument 0"):
            run(7)
        with self.assertRaisesRegex(tuner.JobError, "argument 1"):
            run(6.0)

    def test_what_is_lacking_or_malformed_is_refused_by_name(self):
        cases = {
            "observers": {"observers": [object()]},
            "cmem_args": {"cmem_args": {"a": 1}},
            "'HIP'": {"lang": "HIP"},
            "needs an NVIDIA GPU": {"lang": "CUDA", "device": 0, "platform": "Portable"},
            "popsize": {"strategy_options": {"popsize": 3}},
            "nonsense": {"strategy": "nonsense"},
            "objective 'odd'": {"objective": "odd", "metrics": {"odd": "time * block_size_x"}},
            "list of 4": {"answer": [None]},
            "argument 0: its answer has 2 elements": {"answer": [[1, 2], None, None, None]},
            "argument 1: a list is no": {"arguments": [np.ones(3), [1.0]]},
            "no set of parameters meets": {"restrictions": lambda p: False},
            "budget": {"budget": "soon"},
        }
        for message, keywords in cases.items():
            with self.subTest(message), self.assertRaisesRegex(tuner.InputError, message):
                tune_add({"block_size_x": [64]}, **keywords)
        self.assertFalse(Path("results.db").exists())
