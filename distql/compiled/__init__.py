"""Everything that depends on how Numba works: parts, kernels and their cache."""

from distql.compiled.fixed import Fixed
from distql.compiled.kernels import kernel, on_compile
from distql.compiled.parts import Part, jitable
from distql.compiled.random import Random

__all__ = ["Fixed", "Part", "Random", "jitable", "kernel", "on_compile"]
