SELECT c.customer_id, o.order_no, TIMESTAMP '2024-01-01' AS dv_applied_timestamp
FROM vault.lnk_placed l
JOIN vault.hub_customer c ON c.dv_hashkey_hub_customer = l.dv_hashkey_hub_customer
JOIN vault.hub_order o ON o.dv_hashkey_hub_order = l.dv_hashkey_hub_order
