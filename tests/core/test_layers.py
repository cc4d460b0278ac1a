"""Imports point down this list, never up."""

import ast

import pytest
from support import ROOT

LAYERS = [
    ["__main__"],
    ["cli"],
    ["report"],
    ["api", "datasets"],
    ["study", "exporting"],
    ["run"],
    ["training"],
    ["storage"],
    ["learning"],
    ["encoders"],
    ["envs"],
    ["config"],
    ["compiled"],
    ["references"],
    ["__init__", "arrays", "errors", "formatting"],
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
SOURCES = sorted((ROOT / "distql").rglob("*.py"))


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", DEPTH)
def test_imports_point_down(layer):
    upward = [
        f"{path.name} imports {'.'.join(name)}"
        for path in SOURCES
        if path.relative_to(ROOT).parts[1].removesuffix(".py") == layer
        for name in imports_of(path)
        if name[0] == "distql" and len(name) > 1 and DEPTH[name[1]] < DEPTH[layer]
    ]
    assert upward == []


def test_every_module_has_a_layer():
    assert {path.relative_to(ROOT).parts[1].removesuffix(".py") for path in SOURCES} == set(DEPTH)


def test_two_modules_know_ray():
    knowing = [path.name for path in SOURCES if any(name[0] == "ray" for name in imports_of(path))]
    assert knowing == ["ray_host.py", "ray_start.py"]
