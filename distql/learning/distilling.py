"""From the table that a rule learned to the rows of a policy, which need no rule."""

import numpy as np

from distql.arrays import Floats, Ints
from distql.compiled import kernel
from distql.encoders.base import Encoder
from distql.learning.planes import VISITS, Q
from distql.learning.policy import PREFERENCE
from distql.learning.rules.base import Rule
from distql.learning.store import Layout, Rows, Store
from distql.learning.table import Table

#: The preference for an action that must be chosen only if there is no other.
SHUNNED = -1e300


@kernel
def _distil(rule: Rule, table: Table, owners: Ints, cells: Floats) -> None:
    for row in range(len(cells)):
        for action in range(cells.shape[2]):
            cells[row, VISITS, action] = table.get(row, VISITS, action)
            cells[row, Q, action] = rule.value(table, owners[row], row, action)
            cells[row, PREFERENCE, action] = rule.preference(table, owners[row], row, action)


def distil(rule: Rule, layout: Layout, rows: Rows, only_tried: bool) -> Rows:
    """A policy's rows, from those of a table that `rule` learned."""
    plain = type(rule).value is Rule.value and type(rule).preference is Rule.preference
    if plain and not only_tried:
        return Rows(rows.keys, rows.cells[:, : Q + 1])
    cells = np.empty((len(rows.keys), 3, layout.actions))
    unit = Layout(np.ones((1, 1), np.int64), layout.planes, layout.actions)
    table = Store(unit).table(Encoder(unit.radices), frozen=True)
    table = table._replace(cells=np.require(rows.cells, requirements=["C", "W"]))
    _distil(rule, table, layout.owner_of(rows.keys), cells)
    if only_tried:
        cells[:, PREFERENCE][cells[:, VISITS] == 0] = SHUNNED
    return Rows(rows.keys, cells)
