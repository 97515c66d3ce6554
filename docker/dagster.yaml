telemetry: {enabled: false}
storage:
  postgres:
    postgres_url: {env: DAGSTER_DATABASE_URL}
