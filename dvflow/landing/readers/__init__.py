"""A reader for each kind of source. Checking and recording the rows is shared, in `landing.delivery`."""

from __future__ import annotations

import pkgutil

from dvflow.landing.readers.base import SourceReader
from dvflow.model.source import FileOrigin, PushedOrigin, TableOrigin
from dvflow.model.vault import SourceModel
from dvflow.session import Session

# They are named and not imported, so that a task loads only the code for its own source.
_READERS: dict[type, str] = {
    FileOrigin: "dvflow.landing.readers.files:FileReader",
    PushedOrigin: "dvflow.landing.readers.pushed:PushedReader",
    TableOrigin: "dvflow.landing.readers.tables:TableReader",
}
_STAGED_READER = "dvflow.landing.readers.staged:StagedReader"


def reader_for(session: Session, model: SourceModel) -> SourceReader:
    name = _STAGED_READER if model.source.ingest else _READERS[type(model.source.origin)]
    reader_type: type[SourceReader] = pkgutil.resolve_name(name)
    return reader_type(session, model)
