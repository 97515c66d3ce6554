{# A satellite's superseded rows do not count: their delivery may have been retracted before the parent loaded it. #}
SELECT COUNT(*) FROM {{ (names.history_view(table) if is_satellite else table) | rel }} c
WHERE NOT EXISTS (
    SELECT 1 FROM {{ names.vault_table(flow, parent) | rel }} p WHERE p.{{ parent.hashkey | q }} = c.{{ column | q }}
)
