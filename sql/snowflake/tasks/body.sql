DECLARE
    load_id VARCHAR DEFAULT UUID_STRING();
    run_id VARCHAR DEFAULT (SELECT SYSTEM$TASK_RUNTIME_INFO('CURRENT_TASK_GRAPH_RUN_GROUP_ID'));
    user_id VARCHAR DEFAULT (SELECT COALESCE(CURRENT_USER(), 'SYSTEM'));
    jira_id VARCHAR DEFAULT {{ flow.settings.jira_id | lit }};
{% for name, type in declared.items() %}
    {{ name }} {{ type }} DEFAULT NULL;
{% endfor %}
{% for stop in stops %}
    {{ stop.name }} EXCEPTION ({{ -20000 - loop.index }}, {{ stop.message | lit }});
{% endfor %}
BEGIN
{% for step in steps %}
    {{ step }}
{% endfor %}
EXCEPTION
    WHEN OTHER THEN
        ROLLBACK;
        RAISE;
END;
