"""The configs that come with distql."""

from pathlib import Path

import distql
from distql.errors import UsageError, suggestion


def shipped_configs() -> dict[str, Path]:
    package = Path(distql.__file__).parent
    # A wheel carries them inside the package; a checkout has them beside it.
    folder = next(filter(Path.is_dir, (package / "shipped_configs", package.parent / "configs")))
    paths = sorted(folder.rglob("*.yaml"), key=lambda path: (len(path.parts), path))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}


def shipped_text(name: str) -> str:
    configs = shipped_configs()
    if (path := configs.get(name.removesuffix(".yaml"))) is None:
        hint = suggestion(name, configs) or "; `distql list` shows them"
        raise UsageError(f"no shipped config is named {name}{hint}")
    return path.read_text(encoding="utf-8")
