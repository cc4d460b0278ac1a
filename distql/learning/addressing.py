"""From a state's digits to its row in the table.

A state's key is its digits packed into as few 64-bit words as hold them. The lowest digit of
the first word is the number of the table that owns the state: its agent's, or 0 if shared.
Keys mean the same everywhere. Rows of a hashed table are local to one process.
"""

import math

import numpy as np
from numpy.typing import NDArray

from distql.arrays import Floats, Ints
from distql.compiled import LOOKAHEAD, Part, kernel, prefetch
from distql.encoders.base import Encoder

#: The row of an observation that the encoder refused.
NO_ROW = -1
#: A hashed table's first rows, one for each owner, stand for every state not yet seen. No bucket
#: points to them, so 0 marks an empty one.
_EMPTY = 0

_WORD_LIMIT = 2**63
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def key_count(radices: Ints, tables: int) -> int:
    """How many rows a dense table needs."""
    return tables * max(math.prod(row) for row in radices.tolist())


def _pack(radices: Ints, tables: int) -> tuple[Ints, Ints]:
    """The word that holds each digit, and its place value there."""
    words, strides = np.zeros_like(radices), np.zeros_like(radices)
    for agent, row in enumerate(radices.tolist()):
        word, stride = 0, tables
        for position in reversed(range(len(row))):
            if stride * row[position] >= _WORD_LIMIT:
                word, stride = word + 1, 1
            words[agent, position], strides[agent, position] = word, stride
            stride *= row[position]
    return words, strides


class Dense(Part):
    """Every possible state has a row, whose number is its key."""

    strides: Ints  # [agent, position]
    owners: int

    fixed_sizes = ("owners",)
    in_registers = ("strides",)

    @classmethod
    def create(cls, radices: Ints, tables: int) -> "Dense":
        return cls(_pack(radices, tables)[1], tables)

    def find(
        self, encoder: Encoder, obs: Floats, agent: int, owner: int, tiling: int, insert: bool
    ) -> int:
        row = owner
        for position in range(encoder.digits()):
            digit = encoder.digit(obs, agent, tiling, position)
            if not 0 <= digit < encoder.radices[agent, position]:
                return NO_ROW
            is_last = position == encoder.digits() - 1  # whose stride is known when compiling
            row += digit * (self.owners if is_last else self.strides[agent, position])
        return row

    def inserted(self) -> int:
        return 0

    def keys_of(self, rows: Ints) -> Ints:
        return rows[:, None].astype(np.int64)


class Hashed(Part):
    """States get rows in the order of their first sight, found again by linear probing."""

    strides: Ints
    words: Ints
    sought: Ints  # [1, word]
    keys: Ints  # [row, word]
    buckets: NDArray[np.uint32]  # a row, or empty; a power of two, at most half full
    used: Ints  # [1]
    owners: int

    fixed_sizes = ("keys",)
    in_registers = ("sought", "used")

    @classmethod
    def create(cls, radices: Ints, tables: int) -> "Hashed":
        words, strides = _pack(radices, tables)
        keys = np.zeros((tables, words.max() + 1), np.int64)
        buckets = np.zeros(2, np.uint32)
        return cls(strides, words, keys[:1].copy(), keys, buckets, np.array([tables]), tables)

    def find(
        self, encoder: Encoder, obs: Floats, agent: int, owner: int, tiling: int, insert: bool
    ) -> int:
        for word in range(self.sought.shape[1]):
            self.sought[0, word] = 0 if word else owner
        for position in range(encoder.digits()):
            digit = encoder.digit(obs, agent, tiling, position)
            if not 0 <= digit < encoder.radices[agent, position]:
                return NO_ROW
            self.sought[0, self.words[agent, position]] += digit * self.strides[agent, position]
        return max(self.row_of(self.sought, 0, insert), owner)

    def row_of(self, keys: Ints, which: int, insert: bool) -> int:
        bucket = self.bucket_of(keys, which)
        if self.buckets[bucket] == _EMPTY and insert:
            for word in range(keys.shape[1]):
                self.keys[self.used[0], word] = keys[which, word]
            self.buckets[bucket] = self.used[0]
            self.used[0] += 1
        return int(self.buckets[bucket])

    def first_bucket(self, keys: Ints, which: int) -> int:
        mixed = np.uint64(0)
        for word in range(keys.shape[1]):
            mixed = np.multiply(mixed ^ np.uint64(keys[which, word]), _GOLDEN)
            mixed ^= mixed >> np.uint64(32)
        hashed = int(np.int64(np.multiply(mixed, _GOLDEN) >> np.uint64(32)))
        return hashed & (len(self.buckets) - 1)

    def bucket_of(self, keys: Ints, which: int) -> int:
        """The bucket that holds this key, or the empty one where it belongs."""
        bucket = self.first_bucket(keys, which)
        while True:
            bucket &= len(self.buckets) - 1
            row = self.buckets[bucket]
            if row == _EMPTY:
                return bucket
            same = True
            for word in range(keys.shape[1]):
                same &= self.keys[row, word] == keys[which, word]
            if same:
                return bucket
            bucket += 1

    def inserted(self) -> int:
        return self.used[0]

    def keys_of(self, rows: Ints) -> Ints:
        return self.keys[rows]

    def grown(self, capacity: int) -> "Hashed":
        keys = np.zeros((capacity, self.keys.shape[1]), np.int64)
        buckets = np.zeros(1 << (2 * capacity - 1).bit_length(), np.uint32)
        larger = self._replace(keys=keys, buckets=buckets, used=np.array([self.owners]))
        rows_of(larger, self.keys[self.owners : self.used[0]], insert=True)
        return larger


Addressing = Dense | Hashed


def rows_of(addressing: Addressing, keys: Ints, insert: bool) -> Ints:
    """The row of each key. To insert, the table must have room for all of them."""
    if isinstance(addressing, Dense):
        return keys[:, 0].copy()
    rows = np.empty(len(keys), np.int64)
    _find_all(addressing, np.require(keys, requirements=["C", "W"]), insert, rows)
    return rows


@kernel
def _find_all(addressing: Hashed, keys: Ints, insert: bool, rows: Ints) -> None:
    buckets, last = addressing.buckets, len(keys) - 1
    for which in range(len(keys)):
        prefetch(buckets, addressing.first_bucket(keys, min(which + 2 * LOOKAHEAD, last)))
        soon = addressing.first_bucket(keys, min(which + LOOKAHEAD, last))
        prefetch(addressing.keys, buckets[soon])
        rows[which] = addressing.row_of(keys, which, insert)
