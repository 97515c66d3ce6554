# A stack for one machine: neither UI asks for a login. docs/docker.md says how to start it.
name: dvflow

x-checks: &checks {interval: 30s, timeout: 30s, retries: 5, start_period: 90s}

x-environment: &environment
  DVFLOW_DB: postgresql://dvflow:${POSTGRES_PASSWORD:?see docs/docker.md}@postgres:5432/vault
  DO_NOT_TRACK: "1"
  AWS_EC2_METADATA_DISABLED: "true"

x-service: &service
  build: {context: .., dockerfile: docker/Dockerfile}
  init: true
  restart: unless-stopped

x-airflow: &airflow
  <<: *service
  environment:
    <<: *environment
    AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET:?see docs/docker.md}
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_SECRET}
    AIRFLOW__CELERY__BROKER_URL: redis://redis:6379/0
    AIRFLOW__CELERY__WORKER_CONCURRENCY: "2"
    AIRFLOW__CORE__DAGS_FOLDER: /opt/dvflow/dags
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://airflow-api:8080/execution/
    AIRFLOW__CORE__EXECUTOR: ${AIRFLOW_EXECUTOR:-LocalExecutor}
    AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?see docs/docker.md}
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__PARALLELISM: "4"
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: "true"
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://dvflow:${POSTGRES_PASSWORD}@postgres:5432/airflow
  volumes: [airflow-logs:/var/lib/airflow/logs]
  depends_on:
    airflow-migrate: {condition: service_completed_successfully}

x-dagster: &dagster
  <<: *service
  environment:
    <<: *environment
    DAGSTER_DATABASE_URL: postgresql+psycopg2://dvflow:${POSTGRES_PASSWORD}@postgres:5432/dagster
    DAGSTER_DISABLE_TELEMETRY: "1"
  volumes: [dagster-storage:/var/lib/dagster/storage]

services:
  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: dvflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
      POSTGRES_DB: vault
    ports: ["127.0.0.1:5432:5432"]
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *checks
      interval: 5s
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, dvflow, -d, vault]

  airflow-migrate:
    <<: *airflow
    command: airflow db migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  airflow-api:
    <<: *airflow
    command: airflow api-server --host 0.0.0.0 --port 8080
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/api/v2/version')"]

  airflow-scheduler:
    <<: *airflow
    command: airflow scheduler --skip-serve-logs
    healthcheck:
      <<: *checks
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

  airflow-dag-processor:
    <<: *airflow
    command: airflow dag-processor
    healthcheck:
      <<: *checks
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  airflow-triggerer:
    <<: *airflow
    command: airflow triggerer --skip-serve-logs
    healthcheck:
      <<: *checks
      test: [CMD, airflow, jobs, check, --job-type, TriggererJob, --local]

  redis:
    image: redis:7.2
    user: redis
    profiles: [celery]
    restart: unless-stopped
    healthcheck:
      <<: *checks
      interval: 5s
      test: [CMD, redis-cli, -p, "6379", ping]

  airflow-worker:
    <<: *airflow
    profiles: [celery]
    command: airflow celery worker --skip-serve-logs --pid /dev/shm/worker.pid
    deploy: {replicas: 2}
    depends_on:
      airflow-api: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test:
        - CMD-SHELL
        - celery --app airflow.providers.celery.executors.celery_executor.app inspect ping -d celery@$$HOSTNAME

  dagster-webserver:
    <<: *dagster
    command: dagster-webserver --host 0.0.0.0 --port 3000 --module-name dagster_defs
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:3000/server_info')"]

  dagster-daemon:
    <<: *dagster
    command: dagster-daemon run --module-name dagster_defs
    depends_on:
      dagster-webserver: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, dagster-daemon, liveness-check]

volumes:
  postgres:
  airflow-logs:
  dagster-storage:
