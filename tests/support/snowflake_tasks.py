"""Tasks and anonymous blocks for the stand-in. EXECUTE TASK runs a whole graph at once, and fails if a task does.

As in the manual: a new task is suspended, a graph can only be changed while its root is, replacing or dropping a task
cuts its children off, and a task whose WHEN is false is skipped with all that follows it.
"""

import json
import re
import uuid
from dataclasses import dataclass

from tests.support.snowflake_scripting import Interpreter, literal, refusal, unquoted

_NAME = r'(?:"[^"]+"\.)*"([^"]+)"'


@dataclass
class Task:
    options: str
    body: str
    after: str | None
    is_started: bool = False


def translate(session, sql, send):
    """The statement for fakesnow if this is one about tasks or a block, and otherwise None."""
    tasks = session.account.tasks
    if found := re.match(rf"CREATE OR REPLACE TASK {_NAME}\n(.*?)\nAS EXECUTE IMMEDIATE (.*)", sql, re.S):
        after = re.search(rf"^AFTER {_NAME}", found[2], re.M)
        _drop(tasks, found[1])
        if after:
            _refuse_started_root(tasks, after[1])
        tasks[found[1]] = Task(found[2], unquoted(found[3]), after and after[1])
    elif found := re.match(rf"ALTER TASK (IF EXISTS )?{_NAME} (SUSPEND|RESUME)", sql):
        if found[2] in tasks or not found[1]:
            if tasks[found[2]].after:
                _refuse_started_root(tasks, found[2])
            tasks[found[2]].is_started = found[3] == "RESUME"
    elif found := re.match(rf"DROP TASK {_NAME}", sql):
        _drop(tasks, found[1])
    elif found := re.match(rf"EXECUTE TASK {_NAME}", sql):
        _run(session, found[1], send, str(uuid.uuid4()))
    elif found := re.match(r"EXECUTE IMMEDIATE (\$\$\s*DECLARE.*)", sql, re.S):
        _interpreter(session, send).execute(unquoted(found[1]))
    elif sql.startswith("SHOW TASKS"):
        return _show(tasks)
    else:
        return None
    return "SELECT 'ok'"


def _interpreter(session, send, run_id=None):
    duck = session.connection._duck_conn.cursor()  # one of its own, which a failed transaction leaves alone
    return Interpreter(send, lambda query: duck.execute(query).fetchone()[0], run_id)


def _refuse_started_root(tasks, name):
    while tasks[name].after:
        name = tasks[name].after
    if tasks[name].is_started:
        raise refusal(f"The root task {name} is not suspended", 91421)


def _drop(tasks, name):
    if name in tasks:
        _refuse_started_root(tasks, name)
        del tasks[name]
    for child in tasks.values():
        if child.after == name:
            child.after, child.is_started = None, False


def _run(session, name, send, run_id):
    task = session.account.tasks[name]
    if "AUTOCOMMIT = TRUE" not in task.options:
        raise refusal("A task needs AUTOCOMMIT, and this account has it off")
    if conditions := task.options.partition("\nWHEN ")[2]:
        answers = (send(f"SELECT {condition.strip()}")[0][0] for condition in re.split(r"\sOR\s", conditions))
        if not any(all(answer.values()) for answer in answers):
            return
    session.autocommit, before = True, session.autocommit
    try:
        _interpreter(session, send, run_id).execute(task.body)
        assert not session.is_open, f"{name} has left its transaction open"
    finally:
        session.autocommit = before
    for child_name, child in list(session.account.tasks.items()):
        if child.after == name and child.is_started:
            _run(session, child_name, send, run_id)


def _show(tasks):
    selects = ["""SELECT '' AS "name", '' AS "comment", '' AS "predecessors" WHERE FALSE"""]
    for name, task in sorted(tasks.items()):
        comment = re.search(r"^COMMENT = ('.*')", task.options, re.M)
        predecessors = json.dumps([task.after] if task.after else [])
        selects.append(f"SELECT {literal(name)}, {comment[1] if comment else 'NULL'}, {literal(predecessors)}")
    return " UNION ALL ".join(selects)
