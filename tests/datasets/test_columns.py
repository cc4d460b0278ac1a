import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from distql.envs.interface import Interface
from distql.envs.spaces import writer
from distql.learning.recorder import allocate_transitions
from distql.storage.trajectories.columns import Columns
from distql.storage.trajectories.logs import read_log

shapes = st.lists(st.integers(1, 3), max_size=2).map(tuple)
leaves = st.one_of(
    st.builds(spaces.Discrete, st.integers(1, 5), start=st.integers(-3, 3)),
    st.builds(spaces.MultiBinary, st.integers(1, 2)),
    st.builds(spaces.MultiDiscrete, st.lists(st.integers(1, 3), min_size=1, max_size=2)),
    st.builds(spaces.Box, st.just(0), st.just(1), shapes, st.sampled_from(["f4", "f8", "u1"])),
)
nested = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=2).map(spaces.Tuple)
        | st.dictionaries(st.sampled_from("abc"), inner, min_size=1).map(spaces.Dict)
    ),
    max_leaves=4,
)
actions = leaves.filter(lambda space: np.prod(space.shape) <= 3)


def plain(value):
    if isinstance(value, dict | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {str(key): plain(inner) for key, inner in items}
    return np.asarray(value).tolist()


@given(team=st.lists(st.tuples(nested, actions), min_size=1, max_size=2))
def test_any_spaces_go_to_arrow_and_come_back(tmp_path_factory, team):
    names = ("a", "é")[: len(team)]
    interface = Interface(names, *zip(*team, strict=True))
    rows, given_and_taken = allocate_transitions(interface, 6), []
    for row in range(6):
        rows.agent[row] = agent = row % len(team)
        space = interface.observation_spaces[agent]
        space.seed(row)
        writer(space, rows.obs[row])(obs := space.sample())
        rows.action[row] = number = 7 * row % interface.action_counts[agent]
        given_and_taken.append((plain(obs), plain(interface.actions[agent][number])))
    rows.new_obs[:] = rows.obs
    columns = Columns(interface)
    batch = columns.batch(rows, 0)
    batch.validate(full=True)
    for row, (obs, action) in zip(batch.to_pylist(), given_and_taken, strict=True):
        assert (row["obs"] if columns.obs.is_common else row["obs"][row["agent_id"]]) == obs
        taken = row["actions"] if columns.actions.is_common else row["actions"][row["agent_id"]]
        assert taken == action
    assert polars.from_arrow(batch).height == 6

    path = tmp_path_factory.getbasetemp() / "rows.parquet"
    pq.write_table(pa.Table.from_batches([batch]), path)
    back = read_log(str(path), interface, {}, 100)
    for name in ("obs", "action", "agent"):
        assert np.array_equal(getattr(back, name), getattr(rows, name))


@pytest.mark.parametrize(
    ("space", "kind"),
    [
        (spaces.Discrete(5), pa.int32()),
        (spaces.Discrete(2**40), pa.int64()),
        (spaces.Box(0, 1, (4,), np.float32), pa.list_(pa.float32(), 4)),
        (spaces.Box(0, 9, (2, 3), np.uint8), pa.list_(pa.list_(pa.uint8(), 3), 2)),
        (spaces.Tuple([spaces.Discrete(2)]), pa.struct({"0": pa.int64()})),
        (spaces.Dict(on=spaces.MultiBinary(2)), pa.struct({"on": pa.list_(pa.int8(), 2)})),
    ],
)
def test_observations_keep_their_structure_and_dtype(space, kind):
    schema = Columns(Interface(("a",), (space,), (spaces.Discrete(2),))).schema
    assert schema.field("obs").type == schema.field("new_obs").type == kind
