#!/usr/bin/env python3
"""Profiles, tunes and runs seven unchanged OpenCL programs, and prints a row for each.

    any_program.py [--only NAME...] [-- FLAGS of tuner tune]

It needs ffmpeg, and opencv-python-headless and pyopencl from PyPI. On a processor, set
OPENCV_OPENCL_DEVICE=:CPU:0.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILTERS = {"nlmeans": "", "sobel": "", "avgblur": "=3", "transpose": "", "unsharp": ""}
TRANSPOSE = """kernel void transpose(global const float* in, global float* out) {
  const int x = get_global_id(0), y = get_global_id(1);
  out[x * get_global_size(1) + y] = in[y * get_global_size(0) + x];
}
kernel void scale(global const float* in, global float* out) {
  out[get_global_id(0)] = in[get_global_id(0)] * 1.001f;
}"""


def opencv(frames: int) -> bytes:
    import cv2
    import numpy
    image = cv2.UMat(numpy.random.default_rng(1).integers(0, 256, (720, 1280, 3), numpy.uint8))
    rotation = cv2.getRotationMatrix2D((480, 270), 20, 1)
    for _ in range(frames):
        blurred = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (5, 5), 1)
        _, mask = cv2.threshold(cv2.resize(blurred, (960, 540)), 127, 255, cv2.THRESH_BINARY)
        rotated = cv2.warpAffine(mask, rotation, (960, 540))
    return bytes(rotated.get())


def pyopencl(frames: int) -> bytes:
    import numpy
    import pyopencl as cl
    n = 2048
    context = cl.create_some_context(interactive=False)
    queue, data = cl.CommandQueue(context), numpy.arange(n * n, dtype=numpy.float32)
    first, second = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data) for _ in "12")
    program = cl.Program(context, TRANSPOSE).build()
    transpose, scale = program.transpose, program.scale
    for _ in range(frames):
        transpose(queue, (n, n), None, first, second)
        scale(queue, (n * n,), None, second, first)
    cl.enqueue_copy(queue, data, first)
    return bytes(data)


SCRIPTS = {"opencv": opencv, "pyopencl": pyopencl}


def command(name: str, frames: int) -> list[str]:
    if name in SCRIPTS:
        return [sys.executable, __file__, "--be", name, "--frames", str(40 * frames)]
    chain = f"format=yuv420p,hwupload,{name}_opencl{FILTERS[name]},hwdownload,format=yuv420p"
    return ("ffmpeg -v error -nostdin -init_hw_device opencl=ocl:0.0 -filter_hw_device ocl "
            f"-f lavfi -i testsrc2=s=640x360 -vf {chain} -frames {frames} -f md5 -").split()


def output(*words: object) -> str:
    return subprocess.check_output([str(word) for word in words], text=True)


def row(options: argparse.Namespace, name: str) -> str:
    program = command(name, options.frames)
    with tempfile.TemporaryDirectory() as folder:
        database = ["--db", f"{folder}/db"]
        began = time.monotonic()
        result = json.loads(output(options.program, "tune", "--json", "--log-level", "warning",
                                   *database, *options.flags, "--", *program))
        took = time.monotonic() - began
        is_same = output(*program) == output(options.program, "run", *database, "--", *program)
    gains = ", ".join(f"{each['name']} {each['speedup']:.2f}×"
                      for each in result["launches"] if each["applied"])
    unfinished = ", ".join(
        f"{each['name']} ({each['tuning']['evaluated']} trials, {each['tuning']['stopped']})"
        for each in result["launches"]
        if each["tuning"] and each["tuning"]["stopped"] != "exhausted")
    whole = result.get("program")
    times = f"{whole['untuned_s']:.3g} → {whole['tuned_s']:.3g} s" if whole else ""
    return (f"| {name} | {took:.0f} s | {len(result['launches'])} | {gains or 'None'} | "
            f"{result['saved_s']:.3g} s | {times} | {'Same' if is_same else 'DIFFERS'} | "
            f"{unfinished or 'None'} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flags", nargs="*")
    parser.add_argument("--only", nargs="+", default=[*SCRIPTS, *FILTERS])
    parser.add_argument("--frames", type=int, default=10)
    parser.add_argument("--be", choices=SCRIPTS, help="be one of the scripts")
    parser.add_argument("--program", type=Path,
                        default=Path(__file__).parents[3] / "build/bin/tuner")
    options = parser.parse_args()
    if options.be:
        print(hashlib.md5(SCRIPTS[options.be](options.frames)).hexdigest())
        return
    print("| Program | Tuning took | Launches | Gains | Saves | Whole program | Output | "
          "Not searched in full |")
    for name in options.only:
        print(row(options, name), flush=True)


if __name__ == "__main__":
    main()
