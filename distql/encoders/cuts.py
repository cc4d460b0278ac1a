"""Which rule of the `encoder` section applies to each dimension of an observation."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from distql.config.encoder import CutSettings, EncoderSection
from distql.config.keys import is_under
from distql.envs.spaces import MASK_KEY, Dimension
from distql.errors import ConfigError

#: Some environments write the largest float32 where they mean infinity.
_UNBOUNDED = 1e30


class Cut(NamedTuple):
    """What becomes of one dimension."""

    name: str
    dimension: Dimension
    way: str | None  # one of CUTS, keep or drop; None if no rule says
    amount: Any  # the value of the setting that `way` names
    low: float | None  # only if a rule gives it
    high: float | None

    def bounds(self) -> tuple[float, float]:
        own = self.dimension
        low = own.low if self.low is None else self.low
        high = own.high if self.high is None else self.high
        if self.way == "bins" and max(-low, high) > _UNBOUNDED:
            example = f"encoder: {{{self.name}: {{bins: {self.amount}, low: -1, high: 1}}}}"
            problem = f"dimension {self.name} is unbounded, so even bins need `low` and `high`"
            key = f"encoder.{self.name}.{'low' if -low > _UNBOUNDED else 'high'}"
            raise ConfigError(key, f"{problem}, as in `{example}`; or use `quantiles`")
        if low >= high and (self.low, self.high) != (None, None):
            raise ConfigError(f"encoder.{self.name}", f"`low` ({low:g}) must be below `high`")
        return low, high

    def span(self) -> tuple[float, float]:
        """As `bounds`, but edges reach one average bin beyond the outermost."""
        if self.way != "edges":
            return self.bounds()
        first, last = self.amount[0], self.amount[-1]
        margin = (last - first) / (len(self.amount) - 1) if last > first else 1.0
        return max(first - margin, self.dimension.low), min(last + margin, self.dimension.high)


def names_of(dimensions: Sequence[Dimension]) -> list[str]:
    """Each is the keys that lead to the dimension, then its number there if it is not alone."""
    names = []
    for path, members in groupby(dimensions, lambda dimension: dimension.path):
        count = len(list(members))
        paths = [path] if path and count == 1 else [(*path, index) for index in range(count)]
        names += [".".join(map(str, path)) for path in paths]
    return names


def cuts_of(settings: EncoderSection, dimensions: Sequence[Dimension]) -> list[Cut]:
    """For one agent's observation. A narrower rule overrides what it sets of a wider one."""
    cuts = [
        Cut(name, own, "drop" if own.path[:1] == (MASK_KEY,) else None, None, None, None)
        for name, own in zip(names_of(dimensions), dimensions, strict=True)
    ]
    shown = [at for at, cut in enumerate(cuts) if cut.way is None]
    for rank, at in enumerate(shown):
        if isinstance(settings.bins, list) or not dimensions[at].whole:
            cuts[at] = _with_way(cuts[at], settings, "encoder", rank, len(shown))
        cuts[at] = _with_bounds(cuts[at], settings, "encoder", rank, len(shown))
    for key, rule in sorted((settings.dimensions or {}).items(), key=lambda item: len(item[0])):
        covered = [at for at, cut in enumerate(cuts) if is_under(cut.name, key)]
        for rank, at in enumerate(covered):
            if isinstance(rule, str):
                cuts[at] = cuts[at]._replace(way=rule, amount=None)
            else:
                place = rule, f"encoder.{key}", rank, len(covered)
                cuts[at] = _with_bounds(_with_way(cuts[at], *place), *place)
    return cuts


def _with_way(cut: Cut, rule: CutSettings, key: str, rank: int, count: int) -> Cut:
    if rule.cut == "bins":
        return cut._replace(way="bins", amount=_entry(rule.bins, f"{key}.bins", rank, count))
    return cut._replace(way=rule.cut, amount=getattr(rule, rule.cut)) if rule.cut else cut


def _with_bounds(cut: Cut, rule: CutSettings, key: str, rank: int, count: int) -> Cut:
    if rule.low is not None:
        cut = cut._replace(low=_entry(rule.low, f"{key}.low", rank, count))
    if rule.high is not None:
        cut = cut._replace(high=_entry(rule.high, f"{key}.high", rank, count))
    return cut


def _entry(value: Any, key: str, rank: int, count: int) -> Any:
    if not isinstance(value, list):
        return value
    if len(value) != count:
        raise ConfigError(key, f"expected one number, or a list of {count}, not of {len(value)}")
    return value[rank]
