# Each target installs what it needs into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST ?= $(VENV)-lowest
export DAGSTER_DISABLE_TELEMETRY := 1
export DO_NOT_TRACK := 1
export AWS_EC2_METADATA_DISABLED := true
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION := true
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test test-all test-lowest test-lowest-drivers test-snowflake test-spark histories coverage lint bench airflow dagster docs

demo: export DVFLOW_DB := examples/sp500.duckdb
demo: $(VENV)/core
	$(BIN)/dvflow run examples/sp500.yaml
	$(BIN)/dvflow history examples/sp500.yaml --hub company GOOG
	$(BIN)/dvflow rejects examples/sp500.yaml
	$(BIN)/dvflow report examples/sp500.yaml --out examples/sp500.html
	$(BIN)/python examples/sp500_members.py 2020-06-01

test: $(VENV)/dev $(VENV)-dbt/installed
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup $(ARGS)

test-snowflake: $(VENV)/dev
	$(BIN)/python -m scripts.snowflake_account $(or $(CONNECTION),$(error Name a connection: make test-snowflake CONNECTION=NAME)) $(ARGS)

test-spark: $(VENV)/dev $(VENV)-spark/installed
	DVFLOW_TEST_SPARK=$(VENV)-spark $(BIN)/pytest -m slow tests/engines/test_apache_spark.py $(ARGS)

test-all: $(VENV)-spark/installed
	$(MAKE) test ARGS="-m '' --grammar $(ARGS)"

# These files test the newest releases, or need tools that do not run beside the oldest.
NOT_LOWEST := packaging/test_install.py released/test_names.py replication/test_dlt.py
NOT_LOWEST += packaging/test_references.py packaging/test_site.py
LOWEST_PYTEST := PATH="$(abspath $(LOWEST))/bin:$$PATH" $(LOWEST)/bin/pytest -n auto --maxprocesses 4 --dist loadgroup
test-lowest: $(LOWEST)/installed
	$(LOWEST_PYTEST) --engines duckdb $(addprefix --ignore tests/,$(NOT_LOWEST)) $(ARGS)
	$(if $(ARGS),,$(MAKE) test-lowest-drivers)

# The Snowflake stand-in needs a newer sqlglot than dvflow does, so it is put in front of the oldest for these tests.
DRIVER_TESTS := engines/test_postgres.py engines/test_snowflake.py engines/test_spark.py sqlgen/test_hashes.py airflow
test-lowest-drivers: $(LOWEST)/installed
	PYTHONPATH=$(abspath $(LOWEST))/for-fakesnow $(LOWEST_PYTEST) --engines postgres,snowflake,databricks \
		$(or $(ARGS),$(addprefix tests/,$(DRIVER_TESTS)))

HISTORIES ?= 1
HISTORY_TESTS := $(addprefix raw_vault/test_,any_order late_snapshots reference_histories three_ways)
HISTORY_TESTS += changes/test_random_edits marts/test_any_order
FRESH_HISTORIES := $(foreach file,$(HISTORY_TESTS),tests/$(file).py::test_fresh_histories)
histories: $(VENV)/dev
	DVFLOW_HISTORIES=$(HISTORIES) DVFLOW_SEED=$(SEED) $(BIN)/pytest -m slow -k duckdb $(FRESH_HISTORIES) $(ARGS)

coverage:
	$(MAKE) test ARGS="--cov $(ARGS)"

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/dev $(VENV)-peers/installed
	DVFLOW_BENCH_PEERS=$(VENV)-peers/bin/python $(BIN)/python -m benchmarks $(ARGS)

airflow: $(VENV)/dev
	$(BIN)/python -m scripts.serve airflow

dagster: $(VENV)/dev
	$(BIN)/python -m scripts.serve dagster

docs: $(VENV)/dev
	$(BIN)/python -m scripts.reference
	$(BIN)/python -m scripts.site

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check uv

$(VENV)/core: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable .
	touch $@

$(VENV)/dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	touch $@

# Only Spark's server is taken from here. Its package would replace the files of pyspark-client.
$(VENV)-spark/installed: | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(VENV)-spark
	$(BIN)/uv pip install --quiet --python $(VENV)-spark/bin/python --no-deps pyspark==4.2.0
	touch $@

# dbt would hold back mypy, and dagster-dbt would hold back Dagster, so the tests run them as subprocesses.
$(VENV)-dbt/installed: pyproject.toml tests/dbt-requirements.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(VENV)-dbt
	$(BIN)/uv pip install --quiet --python $(VENV)-dbt/bin/python --editable . -r tests/dbt-requirements.txt
	touch $@

# An old Airflow does not run on today's releases of its own dependencies, so those are taken as of the week of Airflow 3.1.0.
LOWEST_DATE := 2025-09-26
LATER_PACKAGES := duckdb sqlglot dagster dagster-pipes dagster-shared dagster-graphql dagster-webserver pysail sqlfluff
LOWEST_EXTRAS := airflow alerts dagster databricks postgres snowflake
AS_OF := --exclude-newer $(LOWEST_DATE) $(foreach name,$(LATER_PACKAGES),--exclude-newer-package $(name)=false)
$(LOWEST)/installed: pyproject.toml tests/lowest-requirements.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST)/bin/python --resolution lowest-direct $(AS_OF) \
		$(addprefix --extra ,$(LOWEST_EXTRAS)) pyproject.toml --output-file $(LOWEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python $(AS_OF) \
		--editable . -r $(LOWEST)/pins.txt -r tests/lowest-requirements.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python --no-deps fakesnow==0.12.1
	$(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python --target $(LOWEST)/for-fakesnow 'sqlglot~=30.22.0'
	touch $@

# The tools that dvflow is compared with pin other versions of what the tests need.
$(VENV)-peers/installed: pyproject.toml benchmarks/peers.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(VENV)-peers
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(VENV)-peers/bin/python --editable . -r benchmarks/peers.txt
	touch $@
