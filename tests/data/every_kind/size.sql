SELECT o.order_no, s.dv_applied_timestamp, COUNT(*) AS size
FROM vault.vh_sat_lines s
JOIN vault.hub_order o ON o.dv_hashkey_hub_order = s.dv_hashkey_hub_order
GROUP BY o.order_no, s.dv_applied_timestamp
