"""Sets up Jinja: where it finds templates, and which globals and filters they can use."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined, pass_context
from jinja2.exceptions import TemplateNotFound
from jinja2.loaders import split_template_path
from jinja2.sandbox import ImmutableSandboxedEnvironment

from dvflow.decoding import decode_or_refuse
from dvflow.model import columns, names
from dvflow.sqlgen import change_sql, key_codes
from dvflow.sqlgen.compiled import CompiledTemplates


class _OwnTemplates(FileSystemLoader):
    """Makes each of dvflow's templates one block, `statement`, so that an override can add to it with super()."""

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        text, path, is_current = super().get_source(environment, template)
        if not template.startswith(("macros/", "family/")):
            text = f"{{% block statement %}}{text}{{% endblock %}}"
        return text, path, is_current


class _Overrides(BaseLoader):
    """A project's templates. Jinja's own loader takes one encoding for all files, whatever their byte order marks."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        file = self._directory.joinpath(*split_template_path(template))
        if not file.is_file():
            raise TemplateNotFound(template)
        saved_at = file.stat().st_mtime_ns
        text = decode_or_refuse(file.read_bytes(), f"the template {file}")
        return text, str(file), lambda: file.is_file() and file.stat().st_mtime_ns == saved_at


def build_environment(directory: Path, overrides: str | None) -> Environment:
    """The environment for dvflow's templates in `directory`. A project's `overrides` come first, in a sandbox."""
    loader: BaseLoader = _OwnTemplates(directory)
    if overrides:
        loader = ChoiceLoader([PrefixLoader({"dvflow": loader}), _Overrides(Path(overrides)), loader])
    options: dict[str, Any] = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    if not overrides:  # code that was compiled outside the sandbox must never run in it
        options["bytecode_cache"] = CompiledTemplates(set_up_by=Path(__file__))
    environment_type = ImmutableSandboxedEnvironment if overrides else Environment
    environment = environment_type(loader=loader, auto_reload=bool(overrides), **options)
    environment.globals.update(names=names, changes=change_sql, key_codes=key_codes)
    environment.globals.update(TEXT=columns.TEXT, INTEGER=columns.INTEGER, TIMESTAMP=columns.TIMESTAMP)
    environment.filters.update(
        q=pass_context(lambda context, name: context["d"].quote(getattr(name, "name", name))),
        rel=pass_context(lambda context, relation: context["d"].relation(relation)),
        lit=pass_context(lambda context, value: context["d"].literal(value)),
        python=_python_string,
    )
    return environment


def _python_string(text: str) -> str:
    """The text as Python string literals, with one line of code for each of its lines."""
    lines = str(text).splitlines(keepends=True)
    if len(lines) < 2:
        return repr(str(text))
    return "\n" + "".join(f"    {line!r}\n" for line in lines)
