"""Which of the user's code a study's runs came from, so that two versions are not pooled."""

import ast
import hashlib
from pathlib import Path

from distql.config.keys import flattened
from distql.storage.folder import Folder
from distql.study.plan import Plan
from distql.training.user_code import imported_from

CODE = "code.json"


def note_code(folder: Folder, plan: Plan) -> None:
    if digests := _digests(plan):
        folder.write_json(CODE, digests)


def changed_file(folder: Folder, plan: Plan) -> str | None:
    noted = folder.read_json(CODE) if folder.exists(CODE) else {}
    return next((n for n, digest in _digests(plan).items() if noted.get(n, digest) != digest), None)


def _digests(plan: Plan) -> dict[str, str]:
    """Of the files that the config names, and of the modules imported from beside them."""
    texts = {text for own in plan.settings for text in _texts_in(own)}
    named = {Path(text.rpartition(":")[0]) for text in texts if ".py:" in text}
    return {
        path.relative_to(file.parent).as_posix(): _digest(path)
        for file in sorted(filter(Path.is_file, named))
        for path in (file, *imported_from(file.parent))
    }


def _texts_in(settings: dict) -> list[str]:
    texts: list[str] = []
    for _, value in flattened(settings):
        for item in value if isinstance(value, list) else [value]:
            texts += _texts_in(item) if isinstance(item, dict) else [item] * isinstance(item, str)
    return texts


def _digest(path: Path) -> str:
    """Comments and layout do not count."""
    return hashlib.sha256(ast.unparse(ast.parse(path.read_bytes())).encode()).hexdigest()[:16]
