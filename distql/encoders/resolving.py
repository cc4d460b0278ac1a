"""Completing the `encoder` section from the task, so that a saved policy can do without it."""

from collections.abc import Iterator
from typing import Any

from gymnasium.spaces import Box

from distql.config.encoder import CUTS, CutSettings, EncoderSection, EncoderSettings
from distql.config.keys import is_under
from distql.encoders import fitting
from distql.encoders.cuts import Cut, cuts_of
from distql.envs import spaces
from distql.envs.task import Task
from distql.errors import ConfigError, suggestion

_DEFAULT_BINS = 8
_DEFAULT_TILINGS = 8
_MOST_NAMES_LISTED = 12
_UNCUT = (None, "keep", "drop")


def resolve_encoder(settings: EncoderSettings, task: Task) -> EncoderSettings:
    """Settings from which `build_encoder` needs nothing else: defaults filled in, fits done."""
    settings = settings or EncoderSection()
    if settings.id is not None:
        return settings
    _check_names(settings, task)
    for complete in (_with_whole_boxes_cut, _with_defaults, _without_masks, _with_fits):
        settings = complete(settings, task)
    _check_use(settings, task)
    if not _own_cut_applies(settings, task):  # it has been written out by dimension
        settings = settings.model_copy(update=dict.fromkeys(CUTS))
    return settings if any(value is not None for _, value in settings) else None


def clustered_columns(cuts: list[Cut]) -> list[int]:
    """The continuous dimensions without a rule, which are left only for `clusters` to take."""
    return [at for at, cut in enumerate(cuts) if cut.way is None and not cut.dimension.whole]


def _all_cuts(settings: EncoderSection, task: Task) -> Iterator[Cut]:
    for dimensions in task.interface.dimensions:
        yield from cuts_of(settings, dimensions)


def _check_names(settings: EncoderSection, task: Task) -> None:
    names = list(dict.fromkeys(cut.name for cut in _all_cuts(EncoderSection(), task)))
    for key in settings.dimensions or {}:
        if not any(is_under(name, key) for name in names):
            more = ", ..." * (len(names) > _MOST_NAMES_LISTED)
            listed = f"; it has {', '.join(names[:_MOST_NAMES_LISTED])}{more}"
            hint = listed if key.isdigit() else suggestion(key, names) or listed
            raise ConfigError(f"encoder.{key}", f"the observation has no such dimension{hint}")


def _check_use(settings: EncoderSection, task: Task) -> None:
    """Refuse a setting that would have no effect."""
    cuts = list(_all_cuts(settings, task))
    if (settings.tilings or 1) > 1 and all(cut.way in _UNCUT for cut in cuts):
        raise ConfigError("encoder.tilings", "no dimension is cut into bins, so none can be tiled")
    for key, rule in [("", settings), *(settings.dimensions or {}).items()]:
        if isinstance(rule, CutSettings) and (rule.low, rule.high) != (None, None):
            ways = {cut.way for cut in cuts if not key or is_under(cut.name, key)}
            if not ways & {"bins", "round", "drop"}:
                raise ConfigError(f"encoder.{key}".rstrip("."), "bounds go with `bins` or `round`")


def _own_cut_applies(settings: EncoderSection, task: Task) -> bool:
    """Whether the way to cut that stands directly under `encoder` reaches any dimension."""
    without = _all_cuts(settings.model_copy(update=dict.fromkeys(CUTS)), task)
    return any(a.way != b.way for a, b in zip(_all_cuts(settings, task), without, strict=True))


def _with_rules(settings: EncoderSection, rules: dict[str, Any]) -> EncoderSection:
    """Each rule is a word, or values to set in the dimension's present rule."""
    merged: dict[str, Any] = dict(settings.dimensions or {})
    for name, rule in rules.items():
        present = merged.get(name)
        kept = present.model_dump(exclude_none=True) if isinstance(present, CutSettings) else {}
        fitted = isinstance(rule, dict) and "edges" in rule
        merged[name] = (
            rule if isinstance(rule, str) else CutSettings(**(rule if fitted else kept | rule))
        )
    return settings.model_copy(update={"dimensions": merged or None})


def _with_whole_boxes_cut(settings: EncoderSection, task: Task) -> EncoderSection:
    """A way to cut also applies to a Box of whole numbers that it would make coarser."""
    if settings.cut is None:
        return settings
    amount, rules = getattr(settings, settings.cut), {}
    cells = amount if isinstance(amount, int) else 0
    interface = task.interface
    for space, dimensions in zip(interface.observation_spaces, interface.dimensions, strict=True):
        cuts = cuts_of(settings, dimensions)
        for _, leaf, columns in spaces.leaves(space):
            for cut in cuts[columns] if isinstance(leaf, Box) else ():
                coarser = cut.dimension.high - cut.dimension.low >= cells
                if cut.way is None and (coarser or leaf.dtype.kind == "f"):
                    rules[cut.name] = {settings.cut: amount}
    if not (rules or _own_cut_applies(settings, task)):
        problem = "every dimension is discrete or has a rule of its own; to cut one, name it"
        raise ConfigError(f"encoder.{settings.cut}", problem)
    return _with_rules(settings, rules)


def _with_defaults(settings: EncoderSection, task: Task) -> EncoderSection:
    """Bins for continuous dimensions without a rule, and the bounds that the task knows of."""
    known = EncoderSection.model_validate(task.defaults.get("encoder", {}))
    cuts = list(_all_cuts(settings, task))
    if settings.clustered:
        return settings
    if clustered_columns(cuts) and all(cut.way in _UNCUT for cut in cuts):
        tilings = settings.tilings or known.tilings or _DEFAULT_TILINGS
        settings = settings.model_copy(update={"tilings": tilings})
    rules: dict[str, Any] = {}
    for cut, usual in zip(cuts, _all_cuts(known, task), strict=True):
        way, rule = cut.way, {}
        if way is None and (usual.way or not cut.dimension.whole):
            way = usual.way or "bins"
            rule = {way: usual.amount or _DEFAULT_BINS}
        if way == "bins":
            lacking = [bound for bound in ("low", "high") if getattr(cut, bound) is None]
            rule |= {b: getattr(usual, b) for b in lacking if getattr(usual, b) is not None}
        if rule and not (way == "drop" and cut.way):
            rules[cut.name] = way if way in ("keep", "drop") else rule
    return _with_rules(settings, rules)


def _without_masks(settings: EncoderSection, task: Task) -> EncoderSection:
    paths = {dimension.path[:1] for own in task.interface.dimensions for dimension in own}
    if (spaces.MASK_KEY,) not in paths or spaces.MASK_KEY in (settings.dimensions or {}):
        return settings
    return _with_rules(settings, {spaces.MASK_KEY: "drop"})


def _with_fits(settings: EncoderSection, task: Task) -> EncoderSection:
    agents = [cuts_of(settings, dimensions) for dimensions in task.interface.dimensions]
    unfitted = {cut.name: cut for own in agents for cut in own if cut.way in fitting.EDGES}
    columns = _checked_columns(settings, agents)
    if not unfitted and (settings.centres or not settings.clusters):
        return settings
    seen = fitting.sample(task, settings.fit_steps)
    rules = {}
    for name, cut in unfitted.items():
        values = [
            rows[:, other.dimension.position]
            for rows, own in zip(seen, agents, strict=True)
            for other in own
            if other.name == name
        ]
        rules[name] = {"edges": fitting.edges(cut, values)}
    if settings.clusters and not settings.centres:
        fitted = fitting.clusters([rows[:, columns] for rows in seen], settings.clusters)
        settings = settings.model_copy(update=fitted)
    return _with_rules(settings, rules)


def _checked_columns(settings: EncoderSection, agents: list[list[Cut]]) -> list[int]:
    columns = clustered_columns(agents[0])
    if settings.clustered:
        if not columns or any(clustered_columns(own) != columns for own in agents):
            problem = "needs continuous dimensions without a rule, the same for every agent"
            raise ConfigError("encoder.clusters", problem)
        if settings.centres and len(settings.centres[0]) != len(columns):
            raise ConfigError("encoder.centres", f"each must have {len(columns)} numbers")
        if settings.centres and len(settings.centres) > (
            settings.clusters or len(settings.centres)
        ):
            raise ConfigError("encoder.clusters", "remove `centres` to fit them again")
    return columns
