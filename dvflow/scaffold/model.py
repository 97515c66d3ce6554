"""Proposes hubs, links and satellites from the samples' keys and the references between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dvflow.model.columns import TEXT
from dvflow.scaffold import naming
from dvflow.scaffold.references import Reference, find_references
from dvflow.scaffold.sample import Columns, Sample, SampleColumn, listed, names_of

_DIMENSION_COLUMNS = {"valid_from", "valid_to", "is_current"}


@dataclass(frozen=True)
class Entry:
    """An entry in one of the manifest's lists. One that is only `is_suggested` is written as a comment."""

    keys: dict[str, Any]
    why: str = ""
    is_suggested: bool = False


@dataclass
class Model:
    hubs: list[Entry] = field(default_factory=list)
    hub_sources: list[Entry] = field(default_factory=list)
    links: list[Entry] = field(default_factory=list)
    satellites: list[Entry] = field(default_factory=list)
    dimensions: list[Entry] = field(default_factory=list)


def propose_model(samples: Sequence[Sample]) -> Model:
    keyed = [sample for sample in samples if sample.key]
    owners = _hub_owners(keyed)
    builder = _Builder()
    for sample in owners:
        builder.add_hub(sample)
    for sample in keyed:
        references, doubts = find_references(sample, owners)
        sample.doubts += doubts
        builder.add_source(sample, references)
    return builder.model


def _hub_owners(samples: list[Sample]) -> list[Sample]:
    """Return the sources that get a hub of their own. The keys of the others are made of those hubs' keys."""
    # Of the sources that share a key, the hub goes to the one that the key is named after, or else to the largest.
    ranked = sorted(
        samples,
        key=lambda one: (len(one.key), not _is_named_after(one), not one.is_key_unique, -one.key[0].distinct),
    )
    owners: list[Sample] = []
    for sample in ranked:
        references, _ = find_references(sample, owners, only_key=len(sample.key) == 1)
        if _needs_hub(sample, references):
            owners.append(sample)
    return [sample for sample in samples if sample in owners]


def _is_named_after(sample: Sample) -> bool:
    name = sample.key[0].name
    return not naming.subject(name) or naming.is_about(name, sample.entity)


def _within_key(sample: Sample, references: list[Reference]) -> tuple[list[Reference], Columns]:
    """Return the references that are part of the key, and the rest of the key."""
    within: list[Reference] = []
    rest = list(sample.key)
    for reference in sorted(references, key=lambda one: -len(one.columns)):
        if all(column in rest for column in reference.columns):
            within.append(reference)
            rest = [column for column in rest if column not in reference.columns]
    return within, tuple(rest)


def _attributes(sample: Sample, references: list[Reference]) -> list[SampleColumn]:
    elsewhere = {*sample.key, *sample.versioned_by, *(column for one in references for column in one.columns)}
    return [column for column in sample.own_columns if column not in elsewhere]


def _needs_hub(sample: Sample, references: list[Reference]) -> bool:
    """An order's line needs a hub if it refers to more than its order, since that reference may change."""
    within, rest = _within_key(sample, references)
    if not within:
        return True
    return bool(rest) and (len(within) < len(references) or not _attributes(sample, references))


class _Builder:
    def __init__(self) -> None:
        self.model = Model()
        self._hubs: dict[Sample, str] = {}
        self._names: list[str] = []

    def add_hub(self, sample: Sample) -> None:
        hub = self._hubs[sample] = self._claim(sample.entity)
        business_key = names_of(sample.key)
        if business_key == ["id"] and not sample.column(f"{hub}_id"):
            business_key = [f"{hub}_id"]
        self.model.hubs.append(Entry({"name": hub, "business_key": _one_or_list(business_key)}, sample.key_reason))

    def add_source(self, sample: Sample, references: list[Reference]) -> None:
        has_hub = sample in self._hubs
        if has_hub:  # then its key is not also another hub's
            references = [one for one in references if set(one.columns) != set(sample.key)]
        within, rest = ([], ()) if has_hub else _within_key(sample, references)
        for column in (*sample.key, *(column for reference in references for column in reference.columns)):
            column.options.pop("unchanged_marker", None)
            if not column.is_time:
                column.type = TEXT  # a later delivery may bring a key with a letter or a leading zero
        participants = self._participants(sample, references, within)
        own = [participants[one] for one in within] or [_participant(self._hubs[sample], sample.key)]
        reasons = " ".join([sample.key_reason, *(reference.why for reference in within)])
        if len(own) > 1:
            parent = self._add_link(sample.entity, sample, own, reasons)
        else:
            parent = own[0]["hub"]
            entry = {"hub": parent, "source": sample.name, "bk_column": own[0]["bk_column"]}
            self.model.hub_sources.append(Entry(entry, "" if has_hub else reasons))
        self._add_satellites(sample, parent, _attributes(sample, references), rest)
        for reference in (one for one in references if one not in within):
            other = participants[reference]
            name = f"{other.get('role', other['hub'])}_{self._hubs.get(sample, sample.entity)}"
            link = self._add_link(name, sample, [other, *own], reference.why)
            if not reference.is_named:
                target = reference.target.name
                sample.doubts.append(
                    f"The link from {listed(reference.columns)} to {target} rests on the values alone."
                )
            if has_hub:
                self._suggest_effectivity(sample, link, parent, other)

    def _participants(
        self, sample: Sample, references: list[Reference], within: list[Reference]
    ) -> dict[Reference, dict[str, Any]]:
        """A hub that a source feeds in more than one way needs a role for each way but that of the source's own key."""
        targets = [sample, *(reference.target for reference in references)]
        participants = {}
        roles: list[str] = []
        for reference in references:
            hub = self._hubs[reference.target]
            participants[reference] = _participant(hub, reference.columns)
            if targets.count(reference.target) > 1 and within != [reference]:
                about = naming.subject(reference.columns[0].name).removesuffix(f"_{hub}")
                roles.append(naming.unused(naming.identifier(about, "other"), [hub, *roles]))
                participants[reference]["role"] = roles[-1]
        return participants

    def _add_link(self, name: str, sample: Sample, participants: list[dict[str, Any]], why: str) -> str:
        name = self._claim(name)
        self.model.links.append(Entry({"name": name, "source": sample.name, "participants": participants}, why))
        return name

    def _add_satellites(self, sample: Sample, parent: str, attributes: list[SampleColumn], child_key: Columns) -> None:
        base = self._hubs.get(sample, sample.entity)
        placing = {"parent": parent, "source": sample.name}
        details: dict[str, Any] = {"name": self._claim(f"{base}_details"), **placing}
        why = ""
        if not attributes:
            details["type"], why = "record_tracking", "The source has only keys, so this records when each was seen."
        elif not sample.is_key_unique:
            details |= {"type": "multi_active", "sequence": names_of(attributes[:1])}
            attributes, why = attributes[1:], "A key has several rows, which are stored as a set."
        elif child_key:
            details |= {"type": "dependent_child", "dependent_key": names_of(child_key)}
            why = f"A row is identified by its {parent} together with {listed(child_key)}."
        if attributes:
            details["attributes"] = names_of(attributes)
        self.model.satellites.append(Entry(details, why))
        dimension = {"name": parent, "hub": parent, "satellites": [details["name"]]}
        if sample.tells_absence:
            dimension["status"] = self._claim(f"{base}_status")
            status = {"name": dimension["status"], **placing, "type": "status_tracking"}
            self.model.satellites.append(Entry(status, "This records when a key appears and when it is deleted."))
        if sample in self._hubs and "type" not in details and _DIMENSION_COLUMNS.isdisjoint(names_of(sample.columns)):
            self.model.dimensions.append(Entry(dimension, is_suggested=True))

    def _suggest_effectivity(self, sample: Sample, link: str, driver: str, other: dict[str, Any]) -> None:
        """One is enough as an example."""
        is_first = not any(entry.is_suggested for entry in self.model.satellites)
        if is_first and sample.is_key_unique and other["hub"] != driver:
            keys = {"type": "effectivity", "parent": link, "source": sample.name, "driver_keys": [driver]}
            why = f"A link keeps every pair ever seen. Add a satellite like this to record each {driver}'s current one."
            self.model.satellites.append(Entry({"name": self._claim(f"{link}_eff"), **keys}, why, is_suggested=True))

    def _claim(self, name: str) -> str:
        """Hubs and links share their names, since a satellite's `parent` may be either."""
        self._names.append(naming.unused(name, self._names))
        return self._names[-1]


def _participant(hub: str, columns: Columns) -> dict[str, Any]:
    return {"hub": hub, "bk_column": _one_or_list(names_of(columns))}


def _one_or_list(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names
