"""Tunes OpenCL kernels, with NumPy arrays as their arguments. docs/python.md is the manual."""

from ._core import InputError, JobError, __version__
from .arguments import Buffer, Image, Local, Sampler, Scalar
from .kernels import run_kernel, tune_kernel
from .lookup import best
from .named import tune

__all__ = [
    "Buffer",
    "Image",
    "InputError",
    "JobError",
    "Local",
    "Sampler",
    "Scalar",
    "__version__",
    "best",
    "run_kernel",
    "tune",
    "tune_kernel",
]
