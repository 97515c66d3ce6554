CREATE {{ "OR REPLACE STREAM" if replace else "STREAM IF NOT EXISTS" }} {{ stream | rel }}{{ " COPY GRANTS" if replace }}
ON {{ kind or "TABLE" }} {{ on | rel }}{{ " -- for a view, write ON VIEW" if not kind }}
APPEND_ONLY = {{ "TRUE" if is_append_only else "FALSE" }}{{ " SHOW_INITIAL_ROWS = TRUE" if with_initial_rows }}
