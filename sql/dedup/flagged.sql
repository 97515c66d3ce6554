SELECT * FROM {{ entry.table | rel }} WHERE {{ x.ref("_dedup_finished_at") }} IS NOT NULL AND NOT {{ x.ref("_is_duplicate") }}
