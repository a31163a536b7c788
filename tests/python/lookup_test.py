"""Several sizes in one call, kernels by name, and what best() then gives."""

import numpy as np
from support import ADD, ROOT, Case, add_arguments, failed, tried

import tuner

# With ITEMS 4 it leaves out a tail.
COPY = """
__kernel void copy(__global float* y, __global const float* x, int n) {
  const int i = get_global_id(0);
  if (i < n / ITEMS) for (int k = 0; k < ITEMS; ++k) y[i * ITEMS + k] = x[i * ITEMS + k];
}
"""


def tune_copy(**keywords):
    return tuner.tune_kernel(
        "copy", COPY, "n",
        lambda n: [np.zeros(n, np.float32), np.arange(1, n + 1, dtype=np.float32), n],
        {"block_size_x": [16], "ITEMS": [1, 4]},
        answer=lambda y, x, n: [x, None, None],
        sizes=[{"n": 4096}, {"n": 1001}], quiet=True, **keywords,
    )


class Lookup(Case):
    def test_a_set_that_is_wrong_at_one_size_serves_none(self):
        self.assertIsNone(tuner.best("copy", n=4096))
        results, env = tune_copy()
        self.assertIn("at n=1001", failed(results, "ITEMS")[4])
        self.assertEqual(tried(env["best_by_size"], "n", "ITEMS"), [(1001, 1), (4096, 1)])
        self.assertEqual(tuner.best("copy", n=np.int64(1001)), {"ITEMS": 1, "block_size_x": 16})
        self.assertIsNone(tuner.best("copy", n=1000))

    def test_an_answer_that_no_set_meets_withdraws_the_earlier_winner(self):
        def tune(n, **keywords):
            params = {"block_size_x": [4]}
            tuner.tune_kernel("add", ADD, n, add_arguments(n), params, quiet=True, **keywords)

        tune(100)
        tune(200)
        others = [None] * (len(add_arguments(100)) - 1)
        with self.assertRaisesRegex(RuntimeError, "wrong result"):
            tune(100, answer=[np.full(100, -7, np.float32), *others])
        self.assertIsNone(tuner.best("add", 100))
        self.assertEqual(tuner.best("add", 200), {"block_size_x": 4})
        tune(100, answer=lambda *arguments: [arguments[1] + arguments[2], *others])
        self.assertEqual(tuner.best("add", 100), {"block_size_x": 4})

    def test_a_restriction_keeps_a_set_from_a_size(self):
        results, env = tune_copy(restrictions=lambda p: p["n"] % p["ITEMS"] == 0)
        self.assertEqual(failed(results, "ITEMS"), {})
        self.assertEqual({r["n"] for r in results if r["ITEMS"] == 4}, {4096})
        self.assertEqual(tuner.best("copy", n=1001)["ITEMS"], 1)
        self.assertEqual(tuner.best("copy", n=4096)["ITEMS"], env["best_by_size"][0]["ITEMS"])

    def test_only_one_version_of_a_source_counts(self):
        def tune(source, n, group):
            params = {"block_size_x": [group]}
            tuner.tune_kernel("add", source, n, add_arguments(n), params, quiet=True)

        tune(ADD, 100, 4)
        tune(ADD, 200, 8)
        self.assertEqual([tuner.best("add", n)["block_size_x"] for n in (100, 200)], [4, 8])
        tune(ADD + "// edited", 200, 16)
        self.assertIsNone(tuner.best("add", 100))
        self.assertEqual(tuner.best("add", 200), {"block_size_x": 16})
        self.assertEqual(tuner.best("add", 200, source=ADD), {"block_size_x": 8})

    def test_clblasts_kernels_and_t1_files_are_tuned_by_name(self):
        results, env = tuner.tune("xaxpy", n=65536, evaluations=2, quiet=True)
        self.assertGreaterEqual(len(results), 2)
        found = tuner.best("xaxpy", n=65536)
        self.assertEqual(found, {name: env["best_config"][name] for name in ("VW", "WGS", "WPT")})
        self.assertIsNone(tuner.best("xaxpy", n=100))
        self.assertIsNone(tuner.best("xaxpy", n=65536, precision=64))
        file = ROOT / "configs/examples/blur_sizes.json"
        tuner.tune(file, width=96, height=48, evaluations=1, quiet=True)
        self.assertIn("ROWS", tuner.best("blur", width=96, height=48))
