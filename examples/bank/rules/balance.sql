-- An account's balance after each payment. A corrected amount counts from the time of its correction.
WITH movements AS (
    SELECT a.account_no, p.dv_applied_timestamp,
        p.amount - COALESCE(LAG(p.amount) OVER (
            PARTITION BY p.dv_hashkey_lnk_account_payment ORDER BY p.dv_applied_timestamp
        ), 0) AS movement
    FROM vault.vh_sat_payment_amount p
    JOIN vault.lnk_account_payment l ON l.dv_hashkey_lnk_account_payment = p.dv_hashkey_lnk_account_payment
    JOIN vault.hub_account a ON a.dv_hashkey_hub_account = l.dv_hashkey_hub_account
)
SELECT account_no, dv_applied_timestamp,
    SUM(SUM(movement)) OVER (PARTITION BY account_no ORDER BY dv_applied_timestamp) AS balance
FROM movements
GROUP BY account_no, dv_applied_timestamp;
