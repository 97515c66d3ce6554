SELECT customer_id, TIMESTAMP '2024-01-01' AS dv_applied_timestamp FROM vault.hub_customer
