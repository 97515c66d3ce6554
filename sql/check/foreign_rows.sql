SELECT COUNT(*) FROM {{ existing.table }} t WHERE t.dv_sid IS NULL AND {{ existing.is_real }}
