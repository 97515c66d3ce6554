{# Without a warehouse the task is serverless. #}
CREATE OR REPLACE TASK {{ task | rel }}
{% if warehouse %}
WAREHOUSE = {{ warehouse | q }}
{% endif %}
{% if schedule %}
SCHEDULE = {{ schedule | lit }}
{% endif %}
{% for name, value in parameters.items() %}
{{ name }} = {{ value | lit }}{{ "," if not loop.last }}
{% endfor %}
USER_TASK_TIMEOUT_MS = {{ timeout_ms }}
COMMENT = {{ comment | lit }}
{% if after %}
AFTER {{ after | rel }}
{% else %}
TASK_AUTO_RETRY_ATTEMPTS = 3
{% if not (schedule or warehouse) %}
TARGET_COMPLETION_INTERVAL = '15 MINUTES'
{% endif %}
{% if condition %}
WHEN {{ condition }}
{% endif %}
{% endif %}
AS EXECUTE IMMEDIATE {{ body }}
