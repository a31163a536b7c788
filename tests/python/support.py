"""A database and a working folder for each test, and a kernel that most of them use."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np

ROOT = Path(__file__).parents[2]

# BUG 1 is wrong, 2 crashes, 3 does not compile, and 4 is wrong only for negative numbers.
ADD = """
#ifndef BUG
#define BUG 0
#endif
__kernel void add(__global float* c, __global const float* a, __global const float* b, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  c[i] = (BUG == 4 ? fabs(a[i]) : a[i]) + b[i] + (BUG == 1);
#if BUG == 2
  c[(long)n * 4000000000L] = 1;
#elif BUG == 3
  this is no OpenCL
#endif
}
"""


def add_arguments(n=1000, seed=0):
    a, b = np.random.default_rng(seed).random((2, n), np.float32)
    return [np.zeros_like(a), a, b, np.int32(n)]


def add_answer(c, a, b, n):
    return [a + b, None, None, None]


def tried(results, *names):
    return sorted(tuple(each[name] for name in names) for each in results)


def failed(results, name):
    return {each[name]: each["__cause__"] for each in results if "__error__" in each}


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ, TUNER_DB=str(self.folder / "results.db")))
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
