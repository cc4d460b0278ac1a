import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from distql.compiled import Fixed, Part, kernel

PART = """
from distql.compiled import Part
from factor import factor

class Scale(Part):
    def apply(self, x):
        return factor() * x
"""
FACTOR = "from distql.compiled import jitable\n@jitable\ndef factor():\n    return {}\n"
SCRIPT = """
from distql.compiled import kernel, on_compile
from part import Scale

@kernel
def use(part, x):
    return part.apply(x)

with on_compile(lambda: print("compiling")):
    print(use(Scale(), 10))
"""


class Shape(Part):
    sides: int

    def perimeter(self):
        return self.sides * self.side()

    def side(self):
        return 1.0


class Measured(Shape):
    lengths: np.ndarray

    def side(self):
        return self.lengths[self.sides]


@kernel
def perimeter(shape):
    return shape.perimeter()


def test_parts_inherit_and_run_alike_compiled_and_not():
    for shape, expected in [(Shape(3), 3), (Measured(Fixed(2), np.array([0, 0, 2.5])), 5)]:
        assert perimeter(shape) == shape.perimeter() == expected


def test_a_users_part_cannot_read_past_an_array():
    with pytest.raises(IndexError):
        perimeter(Measured(Fixed(2), np.zeros(2)))


def test_the_cache_is_hit_and_follows_edits_to_any_file():
    def output(cache="cache"):
        environment = os.environ | {"DISTQL_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "main.py"], env=environment, text=True)

    for name, text in [("part", PART), ("factor", FACTOR.format(2)), ("main", SCRIPT)]:
        Path(f"{name}.py").write_text(text)
    assert output() == "compiling\n20\n"
    assert output() == "20\n"
    Path("factor.py").write_text(FACTOR.format(3))
    assert output() == "compiling\n30\n"
    assert output(cache="main.py/unwritable") == "compiling\n30\n"
