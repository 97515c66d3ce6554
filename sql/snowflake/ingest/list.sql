LIST @{{ ingest.stage | rel }}{% if ingest.pattern %} PATTERN = {{ ingest.pattern | lit }}{% endif %}
