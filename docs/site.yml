# The manual as a site, in the MkDocs format that Zensical reads. `make docs` builds it with scripts/site.py.
site_name: dvflow
site_description: Data Vault loads for Airflow and Dagster, from one manifest
docs_dir: pages
site_dir: html
use_directory_urls: false
extra_css: [docs/site.css]
extra:
  generator: false

theme:
  font: false  # or the pages would fetch their fonts from another host
  icon:
    logo: lucide/database
  features: [content.code.copy, navigation.footer, navigation.top, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: lucide/sun, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: lucide/moon, name: Switch to light mode}

plugins:
  - search:
      separator: '[\s\-,:!=\[\]()"`/<>.]+'  # no underscore, so that a search for dv_hashdiff finds that very name

# Only what GitHub renders too, so that a page looks the same in both places.
markdown_extensions:
  - tables
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.highlight
  - pymdownx.superfences
  - scripts.github_markdown

nav:
  - Start:
      - Overview: README.md
      - docs/installing.md
      - docs/tutorial.md
      - docs/concepts.md
      - docs/init.md
      - docs/guarantees.md
      - docs/comparison.md
  - Sources:
      - docs/files.md
      - docs/file-formats.md
      - docs/spellings.md
      - docs/table-sources.md
      - docs/change-feeds.md
      - docs/replication-tools.md
      - docs/pushed-data.md
      - docs/dedup.md
      - docs/checks.md
      - docs/personal-data.md
  - Modelling:
      - docs/modelling.md
      - docs/references.md
      - docs/business-vault.md
      - docs/activities.md
      - docs/dimensions.md
      - docs/marts.md
      - docs/pits-and-bridges.md
      - docs/dbt.md
      - docs/templates.md
      - docs/testing.md
      - docs/adopting.md
  - Running:
      - docs/airflow.md
      - docs/dagster.md
      - docs/selection.md
      - docs/docker.md
  - Operating:
      - docs/operations.md
      - docs/runbook.md
      - docs/rejects.md
      - docs/alerts.md
      - docs/report.md
      - docs/changing.md
      - docs/erasure.md
      - docs/upgrading.md
  - Engines:
      - docs/engines.md
      - docs/snowflake.md
      - docs/snowflake-types.md
      - docs/snowflake-stages.md
      - docs/snowflake-tasks.md
      - docs/snowflake-grants.md
      - docs/snowflake-testing.md
      - docs/performance.md
  - Reference:
      - docs/manifest.md
      - docs/cli.md
      - docs/tables.md
      - docs/python-api.md
      - docs/hashing.md
      - docs/glossary.md
  - Project:
      - CHANGELOG.md
      - CONTRIBUTING.md
      - docs/architecture.md
