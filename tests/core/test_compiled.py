import gc
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from distql.compiled import Part, kernel, prefetch, tailored_kernel
from distql.errors import UsageError

PART = """
from distql.compiled import Part
from factor import factor

class Scale(Part):
    def apply(self, x):
        return factor() * x
"""
FACTOR = """
import numpy as np
from distql.compiled import jitable

SCALES = np.loadtxt("scales.txt", int)

@jitable
def factor():
    return {} * SCALES[0]
"""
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
    for shape, expected in [(Shape(3), 3), (Measured(2, np.array([0, 0, 2.5])), 5)]:
        assert perimeter(shape) == shape.perimeter() == expected


def test_a_users_part_cannot_read_past_an_array():
    with pytest.raises(IndexError):
        perimeter(Measured(2, np.zeros(2)))


class Counter(Part):
    count: np.ndarray
    step: int

    in_registers = ("count",)
    fixed_sizes = ("step",)

    def add(self):
        self.count[0] += self.step
        if self.count[0] > 1000:
            raise ValueError("too many")
        return self.count[0]


class Onlooker(Part):
    seen: np.ndarray


@tailored_kernel
def count_twice(first, second, onlooker):
    first.add()
    second.add()
    return onlooker.seen[0]


@pytest.mark.parametrize("step", [1, 2, 100])
@pytest.mark.parametrize("shared", [True, False])
def test_private_copies_behave_like_the_arrays_themselves(step, shared):
    one = np.zeros(1, np.int64)
    other = one if shared else one.copy()
    seen = count_twice(Counter(one, step), Counter(other, 3), Onlooker(one))
    assert seen == one[0] == step + 3 * shared
    assert other[0] == 3 + step * shared


def test_private_copies_are_written_back_after_an_exception():
    count = np.array([999])
    with pytest.raises(ValueError, match="too many"):
        count_twice(Counter(count, 1), Counter(count, 3), Onlooker(count))
    assert count[0] == 1003


class Talker(Part):
    def talk(self, x):
        print("at", x, np.arange(2) * x)


@kernel
def talk(talker, table):
    prefetch(table, 10**12)
    talker.talk(len(table))


def test_a_users_part_may_print_and_allocate(capsys):
    talk.compiled_for(Talker(), np.zeros((1, 1)))
    gc.collect()
    talk(Talker(), np.zeros((3, 100)))
    assert capsys.readouterr().out == "at 3 [0 3]\n"


def test_the_cache_is_hit_and_follows_edits_to_any_file():
    def output(cache="cache"):
        environment = os.environ | {"DISTQL_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "main.py"], env=environment, text=True)

    for name, text in [("part", PART), ("factor", FACTOR.format(2)), ("main", SCRIPT)]:
        Path(f"{name}.py").write_text(text)
    Path("scales.txt").write_text("1 0")
    assert output() == "compiling\n20\n"
    assert output() == "20\n"
    Path("factor.py").write_text(FACTOR.format(3))
    assert output() == "compiling\n30\n"
    Path("scales.txt").write_text("2 0")
    assert output() == "compiling\n60\n"
    assert output(cache="main.py/unwritable") == "compiling\n60\n"


PAY = 1


class Payer(Counter):
    def add(self):
        self.count[0] += PAY


def test_a_constant_that_changes_after_compiling_is_refused(monkeypatch):
    parts = Payer(count := np.zeros(1, np.int64), 0), Payer(count, 0), Onlooker(count)
    assert count_twice(*parts) == 2
    monkeypatch.setitem(globals(), "PAY", 5)
    with pytest.raises(UsageError, match=r"`PAY` has changed since Payer\.add"):
        count_twice(*parts)


class Formatter(Part):
    def talk(self, x):
        print(f"{x:.2f}")


def test_what_numba_cannot_read_is_one_line():
    with pytest.raises(UsageError, match=r"^test_compiled.py:\d+: .* f-strings not supported yet$"):
        talk(Formatter(), np.zeros((1, 1)))
