{# Without a warehouse the task is serverless. #}
CREATE OR REPLACE TASK {{ task | rel }}
{% if warehouse %}
WAREHOUSE = {{ warehouse | q }}
{% endif %}
{% for name, value in d.text_settings.items() %}
{{ name }} = {{ value | lit }},
{% endfor %}
TIMEZONE = 'UTC', DATE_INPUT_FORMAT = 'AUTO', TIMESTAMP_INPUT_FORMAT = 'AUTO'
{% if after %}
AFTER {{ after | rel }}
{% elif schedule %}
SCHEDULE = {{ schedule | lit }}
TASK_AUTO_RETRY_ATTEMPTS = 3
{% else %}
{% if not warehouse %}
TARGET_COMPLETION_INTERVAL = '15 MINUTES'
{% endif %}
TASK_AUTO_RETRY_ATTEMPTS = 3
WHEN {{ condition }}
{% endif %}
AS EXECUTE IMMEDIATE {{ body }}
