"""The native kernels in a simulator that sees races, and reads and writes out of bounds."""

import shutil
import unittest
from pathlib import Path

from support import Case

BLOCKED = "REGISTERS=0 ITEMS=32 TILE=16 ITEM=2"
GEMM = "TILE_M=32 TILE_N=12 TILE_K=8 UNROLL=8 ITEM_M=8 ITEM_N=6 VECTOR_M=4 VECTOR_N=1 LANES_M=1"
TILES = f"VARIANT=0 {GEMM}"
PANELS = f"VARIANT=1 {GEMM}"
LANES = "VARIANT=0 ITEMS=32 LANES_N=8 LANES_T=8 VECTOR=4 TILE=1 LEAST_PART=64"
COLUMNS = "VARIANT=1 ITEMS=1 LANES_N=1 LANES_T=1 VECTOR=4 TILE=64 LEAST_PART=64"

# Oclgrind 21.10 never leaves the jump loop of xorwow and lfsr113, and is too slow for mt19937.
CASES = [
    ("gemm -m 37 -n 18 -k 40", "SPLIT_K=1:2:1", f"{TILES} LOAD_A=2"),
    ("gemm -m 32 -n 12 -k 17 --trans-a T", "BUFFERS=1:2:1", f"{TILES} LOAD_B=4"),
    ("gemm -m 37 -n 18 -k 21 --trans-b T", "SPLIT_K=1:2:1", PANELS),
    ("gemm -m 19 -n 7 -k 21 --trans-a T", "GROUPS=1:2:1", PANELS),
    ("gemv -m 37 -n 70", "GROUPS=1:9:8", LANES),
    ("gemv -m 70 -n 5 --trans-a T", "GROUPS=1:9:8", LANES),
    ("gemv -m 72 -n 9 --trans-a T", "GROUPS=1:9:8", LANES),
    ("gemv -m 37 -n 70", "GROUPS=1:9:8", COLUMNS),
    ("gemv -m 70 -n 11 --trans-a T", "GROUPS=1:9:8", COLUMNS),
    ("getrf -n 6 --precision c --batch_num 5", "MATRICES=2:2:1", "REGISTERS=1"),
    ("getri -n 6 --batch_num 5", "MATRICES=2:2:1", "REGISTERS=1"),
    ("geqrf -m 7 -n 5 --batch_num 5", "MATRICES=2:2:1", "REGISTERS=1"),
    ("getrf -n 35 --batch_num 3", "BLOCK=4:4:1", "REGISTERS=2 MATRICES=2"),
    ("getrf -m 7 -n 18 --batch_num 3", "BLOCK=4:4:1", "REGISTERS=2 MATRICES=2"),
    ("getrf_npvt -n 37 --batch_num 1", "BLOCK=16:16:1", "REGISTERS=2"),
    ("getrf -m 35 -n 6 --batch_num 1", "MATRICES=1:1:1", "REGISTERS=1"),
    ("getri -n 14 --batch_num 3", "BLOCK=4:4:1", "REGISTERS=2 MATRICES=2"),
    ("getrf -n 21 --batch_num 2", "BLOCK=8:8:1", BLOCKED),
    ("getri -n 21 --batch_num 2", "BLOCK=8:8:1", BLOCKED),
    ("geqrf -n 21 --batch_num 2", "BLOCK=8:8:1", BLOCKED),
    ("rng -n 3001 --distribution poisson", "ITEMS=32:32:1", "STEPS=4"),
    ("rng -n 3001 --engine scrambled_sobol32", "ITEMS=32:32:1", "STEPS=16"),
    ("rng -n 3001 --engine mrg31k3p --ordering dynamic", "ITEMS=32:32:1", "STREAM_BITS=6"),
]


@unittest.skipUnless(shutil.which("oclgrind"), "Oclgrind is not installed")
class Simulated(Case):
    def sweep(self, problem, values, others):
        """The statuses, and what the simulator complains of."""
        library = next(Path("/usr/lib").glob("**/liboclgrind-rt-icd.so"))
        log = self.write("log", b"")
        env = {
            "OCL_ICD_VENDORS": str(self.write("oclgrind.icd", bytes(library))),
            "OCLGRIND_DATA_RACES": "1",
            "OCLGRIND_LOG": str(log),
            "OCLGRIND_BUILD_OPTIONS": "-Drestrict=",  # it lacks the intrinsic that this becomes
        }
        words = ["--kernel", *problem.split(), "--range", values, "--set", others]
        statuses = {trial["status"] for trial in self.json("sweep", *words, env=env)}
        return statuses, log.read_text()

    def test_no_kernel_races_or_strays(self):
        for case in CASES:
            self.assertEqual(self.sweep(*case), ({"ok"}, ""), case)
