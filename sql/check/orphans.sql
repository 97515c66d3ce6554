SELECT COUNT(*) FROM {{ table | rel }} c
WHERE {{ "c.dv_sid <> 0 AND " if has_ghost }}NOT EXISTS (
    SELECT 1 FROM {{ names.vault_table(flow, parent) | rel }} p WHERE p.{{ parent.hashkey | q }} = c.{{ column | q }}
)
