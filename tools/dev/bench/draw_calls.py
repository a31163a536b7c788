#!/usr/bin/env python3
"""Prints single-precision calls of random sizes and layouts, in the form of calls.csv.

Sizes are uniform in their logarithms, so the calls owe nothing to the built-in spreads.
"""

from __future__ import annotations

import argparse
import math
from random import Random


def draw_sizes(random: Random, count: int, most: float, products: tuple[float, float]) -> list[int]:
    while True:
        sizes = [round(4 * (most / 4) ** random.random()) for _ in range(count)]
        if products[0] <= math.prod(sizes) <= products[1]:
            return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    random = Random(parser.parse_args().seed)
    print("routine,precision,layout,trans_a,trans_b,m,n,k")
    for _ in range(30):
        m, n, k = draw_sizes(random, 3, 20_000, (5e5, 1e10))
        layout = random.choice(["col", "row"])
        print(f"gemm,32,{layout},{random.choice('NT')},{random.choice('NT')},{m},{n},{k}")
    for _ in range(10):
        m, n = draw_sizes(random, 2, 50_000, (1e5, 3e7))
        print(f"gemv,32,col,{random.choice('NT')},,{m},{n},")
    for routine in ["axpy"] * 6 + ["dot"] * 4:
        (n,) = draw_sizes(random, 1, 2e7, (3e3, 2e7))
        print(f"{routine},32,,,,,{n},")


if __name__ == "__main__":
    main()
