SELECT h.customer_id, s.dv_applied_timestamp, s.credit >= 100 AS is_good
FROM vault.vh_sat_profile s
JOIN vault.hub_customer h ON h.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer
