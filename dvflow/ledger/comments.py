"""The table `comments`: the comments that dvflow has written for each source or unit, so that it can remove them."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from dvflow.ledger.queries import LedgerPart
from dvflow.model.catalogue import Comments
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.templates import render


@dataclass(frozen=True)
class Commented:
    """What was written for one subject, which is a source or a unit that deploys itself.

    Attributes:
        fingerprint: While it is that of the manifest, the comments and the keys are in place.
        comments: By `schema.table`.
    """

    fingerprint: str = ""
    comments: dict[str, Comments] = field(default_factory=dict)

    def row(self, subject: str) -> dict[str, str]:
        return {"subject": subject, "fingerprint": self.fingerprint, "texts": json.dumps(self.comments, sort_keys=True)}


def record_comments_statement(dialect: Dialect, settings: Settings, subject: str, commented: Commented) -> str:
    """For a script: records the subject's comments, unless it has a record."""
    return render("deploy/record_comments", dialect, settings, **commented.row(subject))


class CommentRecords(LedgerPart):
    """`Deployments.latest_with_records` reads them, so that a run needs no statement for that."""

    def write(self, records: Mapping[str, Commented]) -> None:
        self._queries.execute("DELETE FROM {comments} WHERE subject IN ({subjects})", subjects=list(records))
        self._queries.insert("comments", *(record.row(subject) for subject, record in records.items()))

    def outdate(self, subjects: Collection[str]) -> None:
        self._queries.execute("UPDATE {comments} SET fingerprint = '' WHERE subject IN ({subjects})", subjects=subjects)
