CREATE {{ "OR REPLACE STREAM" if replace else "STREAM IF NOT EXISTS" }} {{ stream | rel }}{{ " COPY GRANTS" if replace }}
ON {{ kind }} {{ on | rel }}
APPEND_ONLY = {{ "TRUE" if is_append_only else "FALSE" }}{{ " SHOW_INITIAL_ROWS = TRUE" if with_initial_rows }}
