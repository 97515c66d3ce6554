{# A bad file is skipped whole, and every run then names it. #}
COPY INTO {{ table | rel }} FROM @{{ ingest.stage | rel }}
{% if files %}
FILES = ({{ files | map("lit") | join(", ") }})
{% elif ingest.pattern %}
PATTERN = {{ ingest.pattern | lit }}
{% endif %}
FILE_FORMAT = (FORMAT_NAME = {{ file_format | rel | lit }})
MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE
INCLUDE_METADATA = ({% for name, (value, _) in metadata.items() %}{{ name }} = {{ value }}{{ ", " if not loop.last }}{% endfor %})
ON_ERROR = SKIP_FILE{{ " LOAD_UNCERTAIN_FILES = TRUE" if loads_old_files }}
