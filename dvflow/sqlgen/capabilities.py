"""The features in which engines differ. Each dialect declares those of its own engine."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Capabilities:
    """What an engine can do. dvflow asks these questions instead of testing an engine's name.

    Attributes:
        streams: It has streams, which say that a table has new rows, and tasks that can run the loads.
        indexes: It needs indexes for look-ups by key, so dvflow creates them.
        lock_tables: It has no advisory locks, so each target gets a one-row table that its writer updates.
        parallel_writers: Several connections can write at once, so units may run in parallel.
        stages: It can read files from a stage by itself, which a source's `ingest` needs.
        roles: It has roles and privileges, so `dvflow grants` can write statements for it.
        dynamic_tables: It can keep a query's result up to date, which dedup and activity tables then use.
        transactional_ddl: A rollback also undoes CREATE, ALTER and DROP.
        transactions: Several statements can commit together. If not, a load repairs what a failed one left behind.
        vault: It can hold hubs, links and satellites. If not, it gets only the scripts of persistent staging.
        derived: It supports business rules, marts, dedup, change feeds, upserted tables, cursors, arrays of keys and
            tables with the user's own names.
        masking_policies: It can mask personal columns by role, so a load first checks that it sees their values.
        databases: One connection reaches several databases, so either all schemas name theirs or none does.
        bound_views: A view holds on to the columns that it reads, whatever they come to be called.
        late_projection: It computes a view's columns only for the rows that a join keeps, so comparing a full
            delivery with the previous one saves hashing the rows that did not change.
        row_marks: It can tell cheaply that a table's old rows are unchanged, and has landing/row_marks.sql for that.
        unenforced_keys: It takes primary and foreign keys without enforcing them, so dvflow declares them.
    """

    streams: bool = False
    indexes: bool = False
    lock_tables: bool = False
    parallel_writers: bool = True
    stages: bool = False
    roles: bool = True
    dynamic_tables: bool = False
    transactional_ddl: bool = True
    transactions: bool = True
    vault: bool = True
    derived: bool = True
    masking_policies: bool = False
    databases: bool = False
    bound_views: bool = False
    late_projection: bool = False
    row_marks: bool = False
    unenforced_keys: bool = False
