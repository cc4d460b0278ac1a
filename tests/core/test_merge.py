import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distql.encoders.base import Encoder
from distql.learning.merge import RULES, Merger
from distql.learning.planes import VISITS, Merge, Plane, Q
from distql.learning.rules.base import Rule
from distql.learning.store import Layout, Store

STATES, ACTIONS, EXTRA = 3, 2, Q + 1
targets = st.floats(-100, 100)
visits = st.tuples(st.integers(0, STATES - 1), st.integers(0, 1), targets, st.floats(0.01, 1))
rounds = st.lists(st.lists(visits, max_size=12), min_size=1, max_size=5)


def layout(initial=0.0, extra=Merge.MAXIMUM):
    planes = [Plane("visits", Merge.COUNT), Plane("q", Merge.VALUE, initial), Plane("x", extra)]
    return Layout(np.array([[STATES]]), [planes], ACTIONS)


def table_of(store):
    store.make_room(1, STATES)
    return store.table(Encoder(store.layout.radices), frozen=False)


def worker_after(shape, updates):
    store = Store(shape)
    table = table_of(store)
    for state, action, target, alpha in updates:
        table.move(state, Q, action, target - table.get(state, Q, action), alpha)
        table.add(state, VISITS, action, 1.0)
    return store


def merged(shape, workers, rule="visit_weighted"):
    server = Store(shape)
    Merger(server, rule, len(workers), Rule()).merge([w.take_changes() for w in workers])
    return server.cells


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        # The first goes 2 → 6 → 8 towards 10 (m = 1, k = 1/4), the second 2 → 1.5 towards 0
        # (m = 1/4, k = 3/4), and the third stays. So T = 8, and 1 - Πk = 13/16.
        ("visit_weighted", 2 + 13 / 16 * (8 - 2)),
        ("visit_mean", (2 * 8 + 1.5) / 3),
        ("uniform", (8 + 1.5 + 2) / 3),
    ],
)
def test_a_hand_worked_merge(rule, expected):
    shape = layout(initial=2.0)
    updates = [[(0, 0, 10.0, 0.5)] * 2, [(0, 0, 0.0, 0.25)], []]
    cells = merged(shape, [worker_after(shape, own) for own in updates], rule)
    assert cells[0, Q, 0] == pytest.approx(expected)
    assert cells[0, VISITS, 0] == 3


@given(st.lists(visits, max_size=30), st.sampled_from(RULES))
def test_one_worker_is_copied(updates, rule):
    worker = worker_after(layout(), updates)
    np.testing.assert_array_equal(merged(layout(), [worker], rule), worker.cells)


@given(rounds, st.sampled_from(RULES), targets)
def test_values_stay_between_the_old_one_and_the_targets(updates, rule, old):
    shape = layout(old)
    cells = merged(shape, [worker_after(shape, own) for own in updates], rule)
    for state, action in np.ndindex(STATES, ACTIONS):
        aims = [u[2] for own in updates for u in own if u[:2] == (state, action)]
        assert cells[state, VISITS, action] == len(aims)
        slack = 1e-9 if aims else 0.0  # an unvisited value is exactly unchanged
        assert min([old, *aims]) - slack <= cells[state, Q, action] <= max([old, *aims]) + slack


@given(st.lists(st.lists(st.floats(0.01, 1), max_size=6), min_size=1, max_size=5), targets)
def test_workers_with_one_target_get_as_far_as_one_worker_with_all_their_visits(alphas, target):
    updates = [[(0, 0, target, alpha) for alpha in own] for own in alphas]
    alone = worker_after(layout(), [visit for own in updates for visit in own])
    together = merged(layout(), [worker_after(layout(), own) for own in updates])
    assert together[0, Q, 0] == pytest.approx(alone.cells[0, Q, 0], abs=1e-9)


def test_a_stale_push_counts_for_its_share_and_does_not_overwrite():
    shape = layout()
    fast, slow = (
        worker_after(shape, [(0, 0, 8.0, 1.0)] * 3),
        worker_after(shape, [(0, 0, 4.0, 1.0)]),
    )
    server = Store(shape)
    merger = Merger(server, "visit_weighted", 2, Rule())
    merger.merge([fast.take_changes()])
    merger.merge([slow.take_changes()])
    assert server.cells[0, Q, 0] == pytest.approx((3 * 8 + 4) / 4)


@pytest.mark.parametrize(("how", "expected"), [(Merge.MAXIMUM, [7, 7]), (Merge.LEADER, [1, 7])])
def test_maxima_and_leaders(how, expected):
    shape = layout(extra=how)
    workers = [Store(shape) for _ in range(3)]
    for store, row in zip(workers, [(5, 0), (1, 7), (7, 2)], strict=True):
        for action, value in enumerate(row):
            table_of(store).put(0, EXTRA, action, value)
    assert merged(shape, workers)[0, EXTRA].tolist() == expected
