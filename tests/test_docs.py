"""Every example in the docs runs, in order, in one folder for each page.

A block whose first line is a comment with a file name is saved under that name. Other Python
blocks run, as do the `distql` lines of `sh` blocks. Other YAML blocks must be valid settings.
A block that follows `<!-- not run: reason -->` is skipped.
"""

import json
import re
import shlex
from pathlib import Path

import jsonschema
import pytest
from support import CONFIGS, ROOT, cli

from distql.config import reference
from distql.config.reading import Source
from distql.config.yaml_files import Document

BLOCK = re.compile(r"(<!-- not run: .+? -->\n+)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_command(line):
    words = shlex.split(line, comments=True)
    target = words[-1] if ">" in words else None
    result = cli(*words[1 : -2 if target else None])
    assert result.exit_code == 0, f"{line}\n{result.output}"
    if target:
        Path(target).write_bytes(result.stdout_bytes)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page):
    Path("configs").symlink_to(CONFIGS)
    names = {}
    for skipped, language, text in BLOCK.findall(page.read_text()):
        if skipped:
            continue
        if named := re.match(r"# (\S+\.\w+)\n", text):
            Path(named[1]).write_text(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "yaml":
            Source.of({"env": {"id": "Taxi-v4"}} | Document(text, page.name).data).validate()
        elif language == "sh":
            for line in text.replace("\\\n", "").splitlines():
                if line.startswith("distql "):
                    run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_config_reference_is_up_to_date():
    for name, text in reference.files().items():
        assert (ROOT / "docs" / name).read_text() == text, "python -m distql.config.reference docs"


@pytest.mark.parametrize("path", sorted(CONFIGS.rglob("*.yaml")), ids=lambda path: path.name)
def test_the_schema_accepts_every_shipped_config(path):
    validator = jsonschema.Draft202012Validator(reference.json_schema())
    as_json = json.loads(json.dumps(Document.read(path).data))
    assert [error.message for error in validator.iter_errors(as_json)] == []
