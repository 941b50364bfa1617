"""The JSON Schema for editors says what the loader does."""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from tests.support.daemon import driftd, write_config
from tests.support.paths import ROOT

SCHEMA = json.loads((ROOT / "config/driftd.schema.json").read_text())
UNKNOWN = "zzzzzzzz"


def examples_of(schema):
    """Small values that the loader takes. Those of a mapping with variants are its variants'."""
    variants = [part["then"] for part in schema.get("allOf", []) if "then" in part]
    return schema.get("examples") or (variants[0]["examples"] if variants else [{}])


def places(schema, embed, seen):
    """Each part of the schema once, with a function that makes a whole configuration of a value for it."""
    if isinstance(schema, bool) or schema.get("$ref") in seen:
        return
    if reference := schema.get("$ref"):
        seen.add(reference)
        schema = SCHEMA["definitions"][reference.rpartition("/")[2]]
    yield schema, embed
    for part in [
        *schema.get("allOf", []),
        *schema.get("anyOf", []),
        *(schema[k] for k in ("then", "else") if k in schema),
    ]:
        yield from places(part, embed, seen)
    if "items" in schema:
        yield from places(schema["items"], lambda value: embed([value]), seen)
    yield from places(schema.get("additionalProperties", True), lambda value: embed({"source": value}), seen)
    examples = examples_of(schema)
    for key, part in schema.get("properties", {}).items():
        rest = next((example for example in examples if key in example), examples[0])
        yield from places(part, lambda value, key=key, rest=rest: embed({**rest, key: value}), seen)


PLACES = list(places(SCHEMA, lambda value: value, set()))


def offered(folder, config, pattern):
    """What the loader's refusal lists."""
    message = driftd("check", "-c", write_config(folder, config)).stderr
    found = re.search(pattern, message)
    assert found, (config, message)
    return set(found[1].split(", "))


def test_each_mapping_has_the_loaders_keys(tmp_path):
    mappings = [place for place in PLACES if place[0].get("additionalProperties") is False]
    assert len(mappings) > 25
    for schema, embed in mappings:
        configs = [embed({**example, UNKNOWN: 1}) for example in examples_of(schema)]
        keys = set().union(*(offered(tmp_path, config, "the keys here are: (.*)") for config in configs))
        assert keys == set(schema["properties"]), configs


def test_each_choice_has_the_loaders_words(tmp_path):
    choices = [place for place in PLACES if all(isinstance(word, str) for word in place[0].get("enum", [None]))]
    assert len(choices) > 15
    for schema, embed in choices:
        assert offered(tmp_path, embed(UNKNOWN), "expected one of (.*), found") == set(schema["enum"])


def test_the_examples_and_the_starter_are_valid():
    Draft7Validator.check_schema(SCHEMA)
    files = [*ROOT.glob("config/examples/*.yaml"), ROOT / "deploy/compose/driftd.yaml"]
    for text in [driftd("init").stdout, *(file.read_text() for file in files)]:
        Draft7Validator(SCHEMA).validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "config",
    [
        {"connections": {"a": {"driver": "sqlite", "path": "a.db", "host": "b"}}},
        {"comparisons": [{"name": "a", "grace": "soon"}]},
        {"comparisons": [{"name": "a", "tables": {"include": "*", "overrides": {"b": {"source": "c"}}}}]},
        {"defaults": {"name": "a"}},
    ],
)
def test_what_the_loader_refuses_is_marked(config):
    assert not Draft7Validator(SCHEMA).is_valid(config)
