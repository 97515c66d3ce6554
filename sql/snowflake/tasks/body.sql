DECLARE
    load_id VARCHAR DEFAULT UUID_STRING();
    run_id VARCHAR DEFAULT SYSTEM$TASK_RUNTIME_INFO('CURRENT_TASK_GRAPH_RUN_GROUP_ID');
    user_id VARCHAR DEFAULT CURRENT_USER();
    jira_id VARCHAR DEFAULT {{ flow.settings.jira_id | lit }};
    load_timestamp TIMESTAMP_NTZ DEFAULT NULL;
    delivery_id INTEGER DEFAULT NULL;
    load_number INTEGER DEFAULT NULL;
    first_delivery_id INTEGER DEFAULT NULL;
    last_delivery_id INTEGER DEFAULT NULL;
    rows_inserted INTEGER DEFAULT NULL;
    checked INTEGER DEFAULT NULL;
    work INTEGER DEFAULT NULL;
    try_again EXCEPTION (-20001, 'The previous load is too recent to be seen. The next run goes on.');
    masked_role EXCEPTION (-20002, 'Personal columns are masked for the owner of this task. Grant it the loader role.');
BEGIN
{% for step in steps %}
{% if step.when %}
    IF ({{ step.when }} > 0) THEN
{% endif %}
{% if step.into and not step.counts %}
    {{ step.into }} := ({{ step.sql }});
{% else %}
    {{ step.sql }};
{% if step.into %}
    {{ step.into }} := SQLROWCOUNT;
{% endif %}
{% endif %}
{% if step.must_be_positive %}
    IF ({{ step.into }} < 1) THEN
        RAISE {{ step.must_be_positive }};
    END IF;
{% endif %}
{% if step.when %}
    END IF;
{% endif %}
{% endfor %}
EXCEPTION
    WHEN OTHER THEN
        ROLLBACK;
        RAISE;
END;
