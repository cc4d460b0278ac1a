"""From the `encoder` section to an encoder."""

from collections.abc import Iterator, Sequence

import numpy as np

from distql.config.encoder import EncoderSection, EncoderSettings
from distql.encoders.base import Encoder
from distql.encoders.bins import OTHER, Axis, Bins, Tiles, lay_out
from distql.encoders.clusters import Clusters
from distql.encoders.cuts import Cut, cuts_of
from distql.encoders.history import History
from distql.encoders.own import build_own
from distql.encoders.resolving import clustered_columns
from distql.encoders.whole import Whole
from distql.envs.central import by_agent
from distql.envs.spaces import Dimension


def build_encoder(
    settings: EncoderSettings, learners: Sequence[Sequence[Dimension]], action_counts: Sequence[int]
) -> Encoder:
    """A fresh encoder. `learners[agent][n]` describes column n of that learner's observation."""
    if settings is None:
        return Whole.create(learners)
    encoder = _without_memory(settings, learners)
    observations = settings.history or 1
    actions = observations - 1 if settings.past_actions is None else settings.past_actions
    if observations > 1 or actions:
        return History.around(encoder, observations, actions, action_counts)
    return encoder


def runs_user_code(settings: EncoderSettings) -> bool:
    return settings is not None and settings.id is not None


def spans(
    settings: EncoderSettings, dimensions: Sequence[Dimension]
) -> list[tuple[float, float] | None]:
    """The range in which one agent's encoder tells values apart; None for a dropped dimension."""
    cuts = cuts_of(settings or EncoderSection(), dimensions)
    found = [None if cut.way == "drop" else cut.span() for cut in cuts]
    if settings and settings.centres:
        for column, values in zip(
            clustered_columns(cuts), np.transpose(settings.centres), strict=True
        ):
            found[column] = float(values.min()), float(values.max())
    return found


def _without_memory(settings: EncoderSection, learners: Sequence[Sequence[Dimension]]) -> Encoder:
    if settings.id is not None:
        return build_own(settings, len(learners))
    if not (settings.cut or settings.dimensions or settings.centres):
        return Whole.create(learners)
    views = [[(v.start, cuts_of(settings, own[v])) for v in by_agent(own)] for own in learners]
    axes = [[axis for view in own for axis in _axes(settings, *view)] for own in views]
    if settings.centres:
        columns = np.array(clustered_columns(views[0][0][1]))
        weights = 1 / np.array(settings.scales or [1.0] * len(columns))
        centres = np.ascontiguousarray((np.array(settings.centres) * weights).T)
        return Clusters(*lay_out(axes), columns, weights, centres, np.zeros(centres.shape[1]))
    if settings.tilings and settings.tilings > 1:
        return Tiles.create(axes, settings.tilings)
    return Bins(*lay_out(axes))


def _axes(settings: EncoderSection, start: int, cuts: list[Cut]) -> Iterator[Axis]:
    clustered = clustered_columns(cuts)
    if settings.centres:
        yield Axis(OTHER, len(settings.centres), start)
    for column, cut in enumerate(cuts):
        if cut.way != "drop" and column not in clustered:
            yield Axis.of(cut, start + column)
