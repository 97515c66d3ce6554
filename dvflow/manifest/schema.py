"""The JSON Schema of a manifest, for editors and linters."""

from __future__ import annotations

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from dvflow.manifest.sections import ManifestSpec

_VARIABLE = {"type": "string", "pattern": r"\$\{", "description": "Text with ${NAME} or ${NAME:-default} in it."}


def json_schema() -> dict[str, Any]:
    """Return the JSON Schema of one manifest file. It covers keys and values, but not references or clashes."""
    schema = _allow_variables(ManifestSpec.model_json_schema(schema_generator=_Generator))
    schema["$defs"]["Variable"] = dict(_VARIABLE)
    return {"$schema": _Generator.schema_dialect, **schema, "title": "dvflow manifest"}


class _Generator(GenerateJsonSchema):
    """Leaves out nulls, empty defaults and titles. A manifest has no null: a key without a value is omitted."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        if schema.get("default") in (None, (), ""):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _allow_variables(schema: Any) -> Any:
    """Let `${NAME}` stand for any value that would not otherwise accept such text."""
    if isinstance(schema, list):
        return [_allow_variables(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") in ("boolean", "integer") or _is_restricted(schema):
        notes = {key: schema[key] for key in ("description", "default") if key in schema}
        rule = {key: value for key, value in schema.items() if key not in notes}
        return {**notes, "anyOf": [rule, {"$ref": "#/$defs/Variable"}]}
    return {key: _allow_variables(value) for key, value in schema.items()}


def _is_restricted(schema: dict[str, Any]) -> bool:
    # A section may have a key of its own called `pattern`.
    return any(not isinstance(schema.get(rule, {}), dict) for rule in ("enum", "const", "pattern"))
