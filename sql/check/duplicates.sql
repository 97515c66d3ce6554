{% import "macros/lists.sql" as list with context %}
SELECT COUNT(*) FROM (SELECT 1 AS one FROM {{ table | rel }} GROUP BY {{ list.columns(columns) }} HAVING COUNT(*) > 1) repeated
