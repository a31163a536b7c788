"""CUDA kernels and energy. These need an NVIDIA GPU, and are skipped without one."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

import tuner
from tuner.jobs import PROGRAM

EXAMPLES = Path(__file__).parents[2] / "configs/examples"
N = 100_000

SCALE = """
__constant__ float factors[8];
namespace demo {
template <typename Real, int each>
__global__ void scale(Real* out, const Real* in, const Real* also_factors, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * each;
#pragma unroll loop_unroll_factor
  for (int i = first; i < min(n, first + each); ++i)
    out[i] = in[i] * (from_symbol ? factors : also_factors)[i % 4];
}
}"""

FAULTY = """
extern "C" __global__ void __launch_bounds__(256) twice(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (fault == 1) *(volatile float*)8 = 0;
  if (fault == 2 && i == 0) out[n] = 1;
  if (i < n) out[i] = fault == 3 ? 2 * fabsf(in[i]) : 2 * in[i];
}"""

REVERSE = """
__global__ void reverse(float3* out, const float3* in, int n) {
  extern __shared__ float3 staged[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) staged[spread * i] = in[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = staged[spread * (n - 1 - i)];
}"""

STAGED = """
__global__ void staged(float* out, const float* in) {
  __shared__ float held[words];
  held[threadIdx.x * (words / 256)] = in[threadIdx.x] / 7;
  __syncthreads();
  out[threadIdx.x] = held[(255 - threadIdx.x) * (words / 256)];
}"""


def command(*words):
    return subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True)


def has_gpu():
    listed = json.loads(command("devices", "--json").stdout or "[]")
    return any(device["architecture"].startswith("SM") for device in listed)


@unittest.skipUnless(has_gpu(), "there is no NVIDIA GPU")
class OnGpu(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.database = self.folder / "results.db"
        self.x = np.random.default_rng(1).random(N, np.float32)

    def tune(self, *arguments, **more):
        return tuner.tune_kernel(*arguments, database=self.database, quiet=True, jobs=2, **more)

    def output(self, *words):
        done = command(*words, "--db", self.database)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_a_template_reads_a_symbol_that_is_also_an_argument(self):
        factors = np.float32([2, 3, 5, 7])
        results, env = self.tune(
            "demo::scale<float, items>", SCALE, N, [np.zeros_like(self.x), self.x, factors, N],
            {"items": [1, 4], "from_symbol": [0, 1], "loop_unroll_factor": [0, 2]},
            grid_div_x=["256", "items"], cmem_args={"factors": factors},
            answer=[self.x * np.resize(factors, N), None, None, None])
        self.assertEqual([each.get("__cause__") for each in results], [None] * 8)
        self.assertGreater(env["best_config"]["registers"], 0)
        self.assertEqual(env["warnings"], [])

    def test_a_faulty_candidate_costs_only_its_trial(self):
        results, env = self.tune("twice", FAULTY, N, [np.zeros_like(self.x), self.x, N],
                                 {"fault": [0, 1, 2, 3], "block_size_x": [128, 512]})
        causes = {(each["fault"], each["block_size_x"]): each.get("__cause__") for each in results}
        self.assertIsNone(causes[0, 128])
        self.assertIn("launch bounds allow 256", causes[0, 512])
        self.assertIn("CUDA_ERROR_", causes[1, 128])
        self.assertIn("wrote past argument 0", causes[2, 128])
        self.assertIn("on random inputs", causes[3, 128])
        self.assertEqual(env["best_config"]["fault"], 0)

    def test_dynamic_shared_memory_goes_past_48_kilobytes(self):
        points = self.x[:3 * 5000].reshape(-1, 3)
        results, _ = self.tune(
            "reverse", REVERSE, 1, [np.zeros_like(points), points, len(points)],
            {"spread": [1, 100]}, smem_args={"size": lambda p: points.nbytes * p["spread"]},
            answer=[points[::-1], None, None])
        by_spread = {each["spread"]: each for each in results}
        self.assertEqual(by_spread[1]["shared_bytes"], 60_000)
        self.assertIn("of shared memory, the device has", by_spread[100]["__cause__"])

    def test_a_winner_whose_doubles_do_not_fit_is_said_to_miss_that_check(self):
        def warnings(words):
            return self.tune("staged", STAGED, 256, [np.zeros(256, "f"), self.x[:256]],
                             {"words": [words]}, compiler_options=["-Xptxas", "-O2"])[1]["warnings"]

        self.assertEqual(warnings(256), [])
        self.assertIn("promoted to double is left out", " ".join(warnings(10240)))

    def test_a_jobs_script_runs_and_its_winners_are_compared(self):
        job = self.folder / "job"
        script = self.output("submit", "--dry-run", "--kernel", EXAMPLES / "fir.json", "--shards",
                             2, "--evaluations", 2, "--jobs", 2, "--dir", job)
        job.mkdir()
        for task in "012":
            subprocess.run(["sh"], input=script, text=True, check=True,
                           env=os.environ | {"SLURM_ARRAY_TASK_ID": task})
        self.assertTrue(json.loads(self.output("best", "--json"))[0]["verified"])
        self.assertIn("measured here", self.output("compare", "0", "--runs", "--measure"))

    def test_one_run_takes_a_symbol_of_its_own(self):
        out, *_ = tuner.run_kernel(
            "demo::scale<float, 1>", SCALE, N, [np.zeros_like(self.x), self.x, self.x[:4], N],
            {"from_symbol": 1, "loop_unroll_factor": 1}, cmem_args={"factors": np.ones(4, "f") * 2})
        np.testing.assert_array_equal(out, 2 * self.x)

    def test_several_sizes_resume_and_are_looked_up(self):
        def tune():
            return self.tune(
                "twice", FAULTY, "n", lambda n: [np.zeros(n, "f"), self.x[:n], n],
                {"fault": [0], "block_size_x": [32, 64, 256]}, sizes=[{"n": 1000}, {"n": N}])[1]

        self.assertEqual(len(tune()["best_by_size"]), 2)
        self.assertEqual(tune()["evaluated"], 0)
        self.assertIn(tuner.best("twice", n=N, database=self.database)["block_size_x"],
                      (32, 64, 256))

    def test_the_example_is_tuned_verified_benched_and_built(self):
        example = EXAMPLES / "fir.json"
        found = json.loads(self.output("--kernel", example, "--evaluations", 8, "--jobs", 3,
                                       "--json"))
        self.assertEqual((found["kernel"], found["failed"], found["warnings"]), ("fir", 0, []))
        self.assertIn("ok", self.output("verify", "--kernel", example))
        self.assertIn("tuned", self.output("bench", example))
        self.output("export", "--format", "cuda", "--kernel", example, "--output",
                    self.folder / "fir_tuned.h")
        subprocess.run(["nvcc", "-arch=native", "-I", self.folder, EXAMPLES / "use_fir.cu", "-o",
                        self.folder / "use_fir"], check=True)
        subprocess.run([self.folder / "use_fir"], check=True)

    def test_a_winner_for_energy_stays_beside_that_for_time(self):
        def tune(**more):
            x = np.resize(self.x, 50 * N)
            return self.tune("twice", FAULTY, len(x), [np.zeros_like(x), x, len(x)],
                             {"fault": [0], "block_size_x": [32, 256]}, budget=20, **more)[1]

        tune()
        env = tune(objective="energy")
        best = env["best_config"]
        self.assertTrue(30 < 1000 * best["energy"] / best["time"] < 2000, best)
        self.assertLess(best["energy_error"], best["energy"] / 2)
        self.assertTrue(env["metered"][0]["on_front"])
        winners = json.loads(self.output("best", "--json"))
        self.assertEqual([each["problem"].get("minimize") for each in winners], ["energy", None])
