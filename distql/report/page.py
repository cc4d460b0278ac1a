"""The HTML page. It holds its figures, runs no script and fetches nothing."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from distql.formatting import (
    compact,
    counted,
    duration,
    number,
    standard_error,
    without_credentials,
)
from distql.report import style
from distql.report.comparison import Comparison
from distql.report.diagnosis import diagnose
from distql.report.evidence import Evidence
from distql.report.gallery import Gallery
from distql.report.subjects import file_at
from distql.report.verdict import judge
from distql.storage import run_folder
from distql.storage.folder import Folder, Location

_MOST_SETTINGS_SHOWN = 20_000  # characters; a config may hold a map of a million cells


class Stat(NamedTuple):
    label: str
    value: str
    note: str = ""


def write_report(
    *subjects: Any, out: Location | None = None, dimensions: Sequence[int] | None = None
) -> str:
    """Write the page of a run, a study or several runs, as `distql report` does. Returns where."""
    return write_page(Gallery(subjects, dimensions), out)


def write_page(gallery: Gallery, out: Location | None) -> str:
    about = gallery.about
    if isinstance(about, Evidence):
        name, content = "report.html", _about_run(about)
    else:
        name = "report.html" if about.is_study else "comparison.html"
        content = _about_comparison(about, gallery.folder)
    folder, name = file_at(out) if out else (gallery.folder, name)
    folder.write(name, _template().render(sections=gallery.sections, **content))
    return folder.show(name)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = _embedded
    return environment.get_template("page.html.jinja")


def _embedded(figure: Any) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(style.encoded(figure, "svg")).decode()


def _settings(folder: Folder) -> str:
    text = without_credentials(folder.read(run_folder.CONFIG).decode(errors="replace"))
    rest = f"\n… the rest is in {run_folder.CONFIG}" * (len(text) > _MOST_SETTINGS_SHOWN)
    return text[:_MOST_SETTINGS_SHOWN] + rest


def _about_run(evidence: Evidence) -> dict[str, Any]:
    run, summary = evidence.run, evidence.summary
    facts = [run.config.learner.describe(), counted(summary["workers"], "worker")]
    if len(summary["agents"]) > 1:
        facts.insert(1, counted(len(summary["agents"]), "agent"))
    return {
        "title": summary["env"],
        "facts": [*facts, f"seed {run.config.seed}", str(run.folder)],
        "status": summary["status"],
        "verdict": judge(evidence),
        "stats": _run_stats(evidence),
        "findings": diagnose(evidence),
        "settings": _settings(run.folder),
        "versions": summary["versions"],
    }


def _run_stats(evidence: Evidence) -> list[Stat]:
    summary, scores, stats = evidence.summary, evidence.scores, []
    if episodes := scores.get("episodes"):
        error = standard_error(scores["std_return"], episodes)
        note = f"± {error} over {counted(episodes, 'episode')}"
        stats.append(Stat("Score", number(scores["mean_return"]), note))
    references = {
        "exact_return": ("Exact", "this policy's expected return"),
        "optimum": ("Optimum", "the best possible"),
        "random_return": ("Random", "acting at random"),
    }
    stats += [
        Stat(label, number(scores[key]), note)
        for key, (label, note) in references.items()
        if key in scores
    ]
    speed = f"{compact(summary['steps_per_second'])} steps/s"
    return [
        *stats,
        Stat("Steps", compact(summary["steps"]), counted(summary["episodes"], "episode")),
        Stat("Training time", duration(summary["train_seconds"]), speed),
    ]


def _about_comparison(comparison: Comparison, folder: Folder) -> dict[str, Any]:
    variants = comparison.variants
    facts = [counted(sum(variant["runs"] for variant in variants), "run")]
    facts += [counted(len(variants), "setting")] * (len(variants) > 1)
    return {
        "title": comparison.title,
        "facts": facts + [str(folder)] * comparison.is_study,
        "status": comparison.status,
        "verdict": {"grade": "unknown", "sentence": comparison.outcome},
        "table": comparison.table,
        "problems": comparison.problems,
        "settings": _settings(folder) if comparison.is_study else None,
        "versions": comparison.versions,
    }
