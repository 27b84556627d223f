"""The JSON Schemas. `python -m kernelgate.cli.schemas reports` writes them."""

import argparse
import dataclasses
import json
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from kernelgate.backends import descriptors
from kernelgate.config.schema import VERSION, ConfigFile
from kernelgate.known.schema import KnownFile
from kernelgate.results.file import replace_file
from kernelgate.results.model import FORMAT_VERSION, Results

_SCALAR = {"type": ["string", "number", "boolean"]}


class _Plain(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class _AsWritten(_Plain):
    """For YAML files, with the short forms that the models' validators expand."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return dict(_SCALAR)  # An editor takes `3.1` for a number; it is read as text.

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        full = super().function_before_schema(schema)
        return {"anyOf": [full, _SCALAR]} if full.get("type") == "array" or "$ref" in full else full

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        strict = {"additionalProperties": False, "patternProperties": {"^x[-_]": {}}}
        return super().model_schema(schema) | strict


def schemas() -> dict[str, str]:
    """The text of each, by its file's name."""
    made = {
        "results.schema.json": _results(),
        "config.schema.json": _config(),
        "known.schema.json": _known(),
    }
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    return {name: json.dumps(dialect | each, indent=2) + "\n" for name, each in made.items()}


def _results() -> dict[str, Any]:
    schema = TypeAdapter(Results).json_schema(schema_generator=_Plain)
    schema["properties"]["version"] = {"const": FORMAT_VERSION}
    schema["required"].append("version")
    schema["$defs"]["Case"]["required"] += ["status", "verdict", "duration", "message"]
    return schema


def _config() -> dict[str, Any]:
    schema = ConfigFile.model_json_schema(schema_generator=_AsWritten)
    schema["properties"]["version"]["const"] = VERSION
    gate = schema["properties"]["gates"]["additionalProperties"]
    schema["properties"]["gates"]["additionalProperties"] = {
        "anyOf": [gate, gate["additionalProperties"]]
    }
    target = schema["$defs"]["TargetSection"]["properties"]
    target["backend"] = {"enum": [*descriptors()], "description": target["backend"]["description"]}
    for descriptor in descriptors().values():
        types = get_type_hints(descriptor.options)
        for field in dataclasses.fields(descriptor.options):
            kind = TypeAdapter(types[field.name]).json_schema(schema_generator=_AsWritten)
            target[field.name] = {"anyOf": [kind, _SCALAR]} if "items" in kind else kind
    return schema


def _known() -> dict[str, Any]:
    schema = KnownFile.model_json_schema(schema_generator=_AsWritten)
    schema["properties"]["version"]["const"] = VERSION
    schema["properties"]["known"]["type"] = ["array", "null"]
    schema["$defs"]["EntrySection"]["anyOf"] = [{"required": [key]} for key in ("case", "pattern")]
    return schema


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the JSON Schemas.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in schemas().items():
        replace_file(folder / name, text)
