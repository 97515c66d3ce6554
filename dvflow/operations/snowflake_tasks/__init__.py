"""Snowflake tasks, for running table sources without an orchestrator. Each is one unit's transaction as a script.

A task takes its statements from the same builders as a run. Where a run would decide something in Python, the task
checks that the usual case holds, and otherwise stops before it commits anything.
"""

from dvflow.operations.snowflake_tasks.graph import task_statements
from dvflow.operations.snowflake_tasks.support import why_no_tasks

__all__ = ["task_statements", "why_no_tasks"]
