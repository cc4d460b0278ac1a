"""Everything that depends on how Numba works: parts, kernels and their cache."""

from distql.compiled.cache import on_compile
from distql.compiled.inlining import jitable
from distql.compiled.kernels import kernel, tailored_kernel
from distql.compiled.parts import Part
from distql.compiled.prefetching import LOOKAHEAD, prefetch
from distql.compiled.random import Random

__all__ = [
    "LOOKAHEAD",
    "Part",
    "Random",
    "jitable",
    "kernel",
    "on_compile",
    "prefetch",
    "tailored_kernel",
]
