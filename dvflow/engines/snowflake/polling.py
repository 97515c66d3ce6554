"""Asks about any number of streams in two statements. Asking also keeps an empty stream from going stale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dvflow.engines.base import Engine
from dvflow.engines.snowflake import streams
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import active_loaders


@dataclass(frozen=True)
class Poll:
    """`state` is None if there is no such stream. `has_data` can be wrongly true until the stream is consumed."""

    state: streams.StreamState | None
    has_data: bool

    @property
    def is_usable(self) -> bool:
        return self.state is not None and not self.state.is_stale


def kappa_streams(model: SourceModel) -> list[Relation]:
    """The stream on a Kappa source's table, and those of its loaders."""
    return [names.capture_stream(model), *(names.stream(model, unit.entity) for unit in active_loaders(model))]


def poll(engine: Engine, wanted: Sequence[Relation]) -> dict[Relation, Poll]:
    """A stale stream is not asked for data, since that would fail the question about all the others."""
    dialect = engine.dialect
    listed = {}
    for schema in dict.fromkeys(stream.schema for stream in wanted):
        for row in engine.run(f"SHOW STREAMS IN SCHEMA {dialect.schema(schema)}").records:
            listed[schema, row["name"]] = row
    polls = {}
    for stream in wanted:
        shown = listed.get((stream.schema, dialect.fold(stream.name)))
        polls[stream] = Poll(streams.state_shown(shown) if shown else None, has_data=False)
    if usable := [stream for stream, found in polls.items() if found.is_usable]:
        (answers,) = engine.rows(f"SELECT {', '.join(streams.has_data_condition(dialect, one) for one in usable)}")
        for stream, has_data in zip(usable, answers, strict=True):
            polls[stream] = Poll(polls[stream].state, bool(has_data))
    return polls
