SELECT name, version, seam, as_of, covered_to, finished_at, raw_rows, refreshes, refresh_mode, state,
    {{ d.seconds_between("as_of", d.clock) }} AS seconds_behind
FROM {{ ledger.dedups }}
