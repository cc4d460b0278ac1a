"""A study's table, as text for people, as CSV and as LaTeX."""

import csv
import io
import re
from collections.abc import Callable
from typing import Any

from distql.formatting import number
from distql.study import columns
from distql.study.sweep import label_text

Row = dict[str, Any]

_MISTAKES_SHOWN = 3
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, these two would be read as its arguments
    "*": "{*}",
    "\n": " ",
    "\r": " ",
}


def _share(value: float) -> str:
    """Never rounded to all or none."""
    text = f"{100 * value:.1f}".removesuffix(".0")
    return f"{ {'100': '>99.9', '0': '<0.1'}.get(text, text) if 0 < value < 1 else text }%"


def _interval(row: Row, key: str) -> str:
    if row[f"{key}_low"] is None:
        return number(row[key])
    return f"{number(row[key])} [{number(row[f'{key}_low'])}, {number(row[f'{key}_high'])}]"


def _mistakes(row: Row, key: str) -> str:
    listed = list(row[key].items())
    shown = [f"({joint}) {_share(runs / row['runs'])}" for joint, runs in listed[:_MISTAKES_SHOWN]]
    return ", ".join(shown) + ", ..." * (len(listed) > _MISTAKES_SHOWN)


def _plainly(show: Callable[[Any], str]) -> Callable[[Row, str], str]:
    return lambda row, key: show(row[key])


#: Key, heading, and how a cell is written.
_COLUMNS = [
    ("runs", "runs", _plainly("{:,}".format)),
    ("failed", "failed", _plainly("{:,}".format)),
    ("mean", "mean [95%]", _interval),
    ("iqm", "IQM [95%]", _interval),
    ("optimal", "optimal", _plainly(_share)),
    ("optimal_everywhere", "everywhere", _plainly(_share)),
    ("reached", "reached", _plainly(_share)),
    ("median_steps", "median steps", _plainly("{:,.0f}".format)),
    ("median_episodes", "median episodes", _plainly("{:,.0f}".format)),
    ("cross_play", "cross-play", _plainly(number)),
    ("settled_on", "others settled on", _mistakes),
]


def _says_something(key: str, rows: list[Row]) -> bool:
    if key == "optimal_everywhere":
        return any(row[key] != row["optimal"] for row in rows)
    if key.startswith("median_"):
        return any(row["reached"] is not None and key.endswith(row["unit"]) for row in rows)
    if key in ("failed", "settled_on"):
        return any(row[key] for row in rows)
    return any(row[key] is not None for row in rows)


def text_table(summary: dict[str, Any]) -> list[list[str]]:
    """Headings, then a line for each variant. Columns that would be empty are left out."""
    rows, axes = summary["variants"], summary["axes"]
    shown = [column for column in _COLUMNS if _says_something(column[0], rows)]
    lines = [[*axes, *(heading for _, heading, _ in shown)]]
    for row in rows:
        cells = ["-" if row[key] is None else write(row, key) for key, _, write in shown]
        lines.append([*(label_text(row["labels"][axis]) for axis in axes), *cells])
    return lines


def _as_text(value: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula, unless a quote comes first."""
    if isinstance(value, dict):
        return "; ".join(f"({joint}) {runs}" for joint, runs in value.items())
    is_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
    return f"'{value}" if is_formula else value


def as_csv(summary: dict[str, Any]) -> str:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(_as_text, [*summary["axes"], *columns.TABLE]))
    for row in summary["variants"]:
        writer.writerow(map(_as_text, [*row["labels"].values(), *map(row.get, columns.TABLE)]))
    return text.getvalue()


def as_latex(summary: dict[str, Any]) -> str:
    """A `tabular` that needs the booktabs package."""
    table, labels = text_table(summary), len(summary["axes"])
    escapes = str.maketrans(_LATEX)
    heading, *body = (" & ".join(c.translate(escapes) for c in line) + r" \\" for line in table)
    opening = r"\begin{tabular}{" + "l" * labels + "r" * (len(table[0]) - labels) + "}"
    lines = [opening, r"\toprule", heading, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"
