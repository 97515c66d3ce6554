"""Keeps the comments and the declared keys in the warehouse as the catalogue has them.

This follows a deploy, and is no part of it. So an edited description makes no new revision, and stops no other run.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dvflow.deploy.comments import Written, comment_edits, comment_statements, first_comment_statements
from dvflow.deploy.keys import add_key, add_keys, drop_primary_keys, missing_keys, with_parents
from dvflow.engines import dialect_named
from dvflow.errors import DvflowError, TransientError
from dvflow.ledger.comments import Commented, record_comments_statement
from dvflow.model.catalogue import Comments, Entry, Key
from dvflow.model.edit import Edit
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Relation
from dvflow.model.vault import Vault
from dvflow.plan.derive import derive_units, source_units
from dvflow.plan.units import SourceUnit, Unit
from dvflow.runner.catalogue import Catalogue
from dvflow.session import Session
from dvflow.sqlgen.dialect import Dialect
from dvflow.version import __version__


@dataclass(frozen=True)
class _Subject:
    """What is deployed as a whole, and so is recorded as a whole: the source of `unit`, or else the unit itself."""

    catalogue: Catalogue
    unit: Unit

    @property
    def name(self) -> str:
        return _subject_name(self.unit)

    @cached_property
    def units(self) -> list[Unit]:
        return list(source_units(self.unit.model)) if isinstance(self.unit, SourceUnit) else [self.unit]

    @cached_property
    def descriptions(self) -> dict[str, tuple[str, dict[str, str]]]:
        """All that the comments are made from, by unit. It is cheaper than `entries`."""
        texts = {unit.id: (unit.description, self.catalogue.column_descriptions(unit)) for unit in self.units}
        return {unit_id: described for unit_id, described in texts.items() if any(described)}

    @cached_property
    def entries(self) -> list[Entry]:
        return self.catalogue.entries(self.units)

    @cached_property
    def keys(self) -> list[Key]:
        if not self.catalogue.dialect.capabilities.unenforced_keys:
            return []
        return [key for unit in self.units for key in self.catalogue.keys(unit)]

    @property
    def comments(self) -> dict[str, Comments]:
        entries = self.entries if self.descriptions else ()
        return {str(entry.relation): entry.comments for entry in entries if entry.comments}

    def fingerprint(self, revision: int) -> str:
        """A new revision of a source may have replaced its views, and their comments with them.

        The keys are left out, since they change only with a deploy or with the release.
        """
        return fingerprint(revision, self.descriptions, __version__)


def publish_once(session: Session, unit: Unit) -> list[str]:
    """For a run, once the unit is deployed. It sends nothing unless something has changed. Returns any warnings."""
    name = _subject_name(unit)
    if not session.options.ddl or name in session.published:
        return []
    session.published.add(name)
    subject = _Subject(Catalogue(session.vault, session.dialect), unit)
    if name in session.commented and session.commented[name].fingerprint == _fingerprint(session, subject):
        return []
    return _publish(session, [subject])


def publish_all(session: Session) -> list[str]:
    """For `dvflow deploy`. It looks at the warehouse whatever the ledger says, once for the whole vault."""
    return _publish(session, _subjects(session.vault, session.dialect))


def before_remaking(session: Session, units: Iterable[Unit], altered: Sequence[Relation] = ()) -> None:
    """Call it before objects are made anew. If the process is killed, the next run still restores their comments.

    The `altered` tables lose their primary keys until then, so that their columns can be replaced.
    """
    names = {_subject_name(unit) for unit in units}
    session.published -= names
    if recorded := sorted(names & session.commented.keys()):
        with session.engine.transaction():
            session.ledger.comments.outdate(recorded)
        session.commented.update({name: replace(session.commented[name], fingerprint="") for name in recorded})
    if session.dialect.capabilities.unenforced_keys:
        drop_primary_keys(session.engine, altered)


def pending_statements(session: Session) -> list[str]:
    """What `publish_all` would send for the objects that exist now."""
    subjects = _subjects(session.vault, session.dialect)
    keys = missing_keys(session.engine, [key for subject in subjects for key in subject.keys])
    comments = comment_statements(session.engine, *_wanted_and_written(session, subjects))
    return [*comments, *(add_key(session.dialect, key) for key in keys)]


def comment_script(vault: Vault, dialect: Dialect, units: Sequence[Unit]) -> list[str]:
    statements: list[str] = []
    for subject in _subjects(vault, dialect, units):
        for entry in subject.entries if subject.descriptions else ():
            statements += first_comment_statements(dialect, entry)
        if subject.descriptions or subject.keys:
            record = Commented(subject.fingerprint(int(isinstance(subject.unit, SourceUnit))), subject.comments)
            statements.append(record_comments_statement(dialect, vault.settings, subject.name, record))
    return list(dict.fromkeys(statements))


def key_script(vault: Vault, dialect: Dialect, units: Sequence[Unit]) -> list[str]:
    keys = with_parents(key for subject in _subjects(vault, dialect, units) for key in subject.keys)
    return [add_key(dialect, key) for key in keys]


def description_edits(session: Session) -> list[Edit]:
    """For `dvflow diff`. It leaves out what is still to be made."""
    entries, written = _wanted_and_written(session, _subjects(session.vault, session.dialect))
    if not entries:
        return []
    existing = session.engine.catalog_of([entry.relation for entry in entries])
    return list(comment_edits([entry for entry in entries if entry.relation in existing], written))


def description_edits_since(old: Vault, vault: Vault) -> Iterator[Edit]:
    dialect = dialect_named("duckdb", vault.settings)  # every engine gets the same comments
    before = {str(entry.relation): [entry.comments] for entry in Catalogue(old, dialect).entries(derive_units(old))}
    entries = Catalogue(vault, dialect).entries(derive_units(vault))
    return comment_edits([entry for entry in entries if str(entry.relation) in before], before)


def _publish(session: Session, subjects: list[_Subject]) -> list[str]:
    subjects = [one for one in subjects if one.descriptions or one.keys or one.name in session.commented]
    if not subjects:
        return []
    try:
        return session.retrying(lambda: _write(session, subjects))
    except TransientError:
        raise
    except DvflowError as error:  # no load needs them
        return [
            f"The comments and keys could not be written. {error.cause}."
            " Run `dvflow deploy` as the owner of the schemas."
        ]


def _write(session: Session, subjects: list[_Subject]) -> list[str]:
    engine = session.engine
    records = {subject.name: Commented(_fingerprint(session, subject), subject.comments) for subject in subjects}
    records = {name: record for name, record in records.items() if record != session.commented.get(name)}
    with engine.changing_objects():
        warnings = add_keys(engine, _missing_keys(session, subjects))
        for statement in comment_statements(engine, *_wanted_and_written(session, subjects)):
            engine.execute(statement)
        if records:
            with engine.transaction():
                session.ledger.comments.write(records)
    session.commented.update(records)
    return warnings


def _wanted_and_written(session: Session, subjects: list[_Subject]) -> tuple[list[Entry], Written]:
    """The entries that have comments or had some, and those that they had."""
    entries: dict[Relation, Entry] = {}
    written = defaultdict(list)
    for subject in subjects:
        earlier = session.commented.get(subject.name, Commented()).comments
        for table, comments in earlier.items():
            written[table].append(comments)
        if subject.descriptions or earlier:
            entries |= {entry.relation: entry for entry in subject.entries}
    return [entry for entry in entries.values() if entry.comments or str(entry.relation) in written], dict(written)


def _missing_keys(session: Session, subjects: list[_Subject]) -> list[Key]:
    keys = [key for subject in subjects for key in subject.keys]
    missing = missing_keys(session.engine, keys)
    # A hub or a link that was made anew has taken with it the foreign keys of other sources and of marts.
    known = [key for subject in subjects if subject.name in session.commented for key in subject.keys]
    lost = {key for key in known if key in missing and not key.parent}
    if not lost:
        return missing
    others = [subject for subject in _subjects(session.vault, session.dialect) if subject.name in session.commented]
    return missing_keys(session.engine, keys + [key for other in others for key in other.keys if key.parent in lost])


def _subjects(vault: Vault, dialect: Dialect, units: Sequence[Unit] | None = None) -> list[_Subject]:
    catalogue = Catalogue(vault, dialect)
    by_name = {_subject_name(unit): unit for unit in (derive_units(vault) if units is None else units)}
    return [_Subject(catalogue, unit) for unit in by_name.values()]


def _subject_name(unit: Unit) -> str:
    return f"source:{unit.source}" if isinstance(unit, SourceUnit) else f"unit:{unit.id}"


def _fingerprint(session: Session, subject: _Subject) -> str:
    unit = subject.unit
    return subject.fingerprint(session.deployed[unit.source].revision if isinstance(unit, SourceUnit) else 0)
