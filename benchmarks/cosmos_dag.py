"""Cosmos at its fastest to build: from dbt's own manifest."""

from cosmos import DbtDag, ExecutionConfig, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.constants import ExecutionMode, LoadMode, TestBehavior


def cosmos_dag(directory, dag_id="models", select=(), mode="local"):
    project = directory / "dbt"
    return DbtDag(
        dag_id=dag_id,
        project_config=ProjectConfig(project, manifest_path=project / "target/manifest.json", install_dbt_deps=False),
        profile_config=ProfileConfig("bench", "dev", profiles_yml_filepath=project / "profiles.yml"),
        render_config=RenderConfig(
            load_method=LoadMode.DBT_MANIFEST, test_behavior=TestBehavior.NONE, select=list(select)
        ),
        execution_config=ExecutionConfig(execution_mode=ExecutionMode(mode)),
    )
