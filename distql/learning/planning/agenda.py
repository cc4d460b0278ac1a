"""The states that wait for a backup, most urgent first."""

import numpy as np

from distql.arrays import Floats, Ints
from distql.compiled import Part


class Agenda(Part):
    """A binary heap that knows where each state is in it. Positions count from 1."""

    urgency: Floats  # [state]: how far its value may be off
    position: Ints  # [state], or 0 if it is not waiting
    heap: Ints
    size: Ints  # [1]

    @classmethod
    def empty(cls) -> "Agenda":
        return cls(np.zeros(1), *(np.zeros(1, np.int64) for _ in range(3)))

    def raise_urgency(self, state: int, amount: float, negligible: float) -> None:
        self.urgency[state] += amount
        at = self.position[state]
        if at == 0:
            if self.urgency[state] <= negligible:
                return
            self.size[0] = at = self.size[0] + 1
        while at > 1 and self.urgency[self.heap[at // 2]] < self.urgency[state]:
            self.place(self.heap[at // 2], at)
            at //= 2
        self.place(state, at)

    def pop(self) -> int:
        first, last = self.heap[1], self.heap[self.size[0]]
        self.size[0] = size = self.size[0] - 1
        at = 1
        while 2 * at <= size:
            child = 2 * at
            child += (
                child < size and self.urgency[self.heap[child + 1]] > self.urgency[self.heap[child]]
            )
            if self.urgency[self.heap[child]] <= self.urgency[last]:
                break
            self.place(self.heap[child], at)
            at = child
        self.place(last, at)
        self.position[first], self.urgency[first] = 0, 0.0
        return first

    def place(self, state: int, at: int) -> None:
        self.heap[at], self.position[state] = state, at
