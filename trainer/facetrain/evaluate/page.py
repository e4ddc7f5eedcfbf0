"""The parts of a self-contained HTML report. Each function escapes its text and returns markup."""

import base64
import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import matplotlib
from matplotlib.figure import Figure

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dae1 }
.wide { overflow-x: auto }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: left; vertical-align: top; border-bottom: 1px solid #e3e7ec }
th { background: #f2f4f7 }
img { max-width: 100%; vertical-align: top }
.row { display: flex; flex-wrap: wrap; gap: 0 1.5rem; align-items: flex-start }
"""
_DASHES = ("-", "--", ":")


def page(title: str, parts: Iterable[str]) -> bytes:
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
    body = "\n".join((heading(title, 1), *parts))
    return f'<!doctype html>\n<html lang="en">{head}<style>{_STYLE}</style>\n{body}\n</html>\n'.encode(errors="replace")


def heading(text: str, level: int = 2) -> str:
    return f"<h{level}>{escape(text)}</h{level}>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def row(*parts: str) -> str:
    return f'<div class="row">{"".join(parts)}</div>'


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f'<div class="wide"><table>{line("th", header)}{"".join(line("td", cells) for cells in rows)}</table></div>'


def image(figure: Figure, description: str) -> str:
    buffer = io.BytesIO()
    # The browser draws the text, so it does not matter that matplotlib's font lacks a name's letters.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(buffer, format="svg", bbox_inches="tight", metadata={"Date": None})
    data = base64.b64encode(buffer.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{data}">'


def curves(
    title: str, x: Sequence[float], shares: Mapping[str, Any], x_label: str, y_label: str = "rank-1", log: bool = False
) -> str:
    """Plot shares from 0 to 1 as percentages, one line for each name."""
    figure = Figure(figsize=(5.6, 3.6))
    axes = figure.add_subplot(title=title, xlabel=x_label, ylabel=f"{y_label}, %", xscale="log" if log else "linear")
    for number, (name, values) in enumerate(shares.items()):
        style: dict[str, Any] = {
            "linestyle": _DASHES[(number + number // 10) % 3],
            "marker": "." if len(x) <= 20 else "",
        }
        axes.plot(x, [100 * value for value in values], label=name, clip_on=False, **style)
    if log:
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.locator_params(axis="x", integer=True)
    low, high = axes.get_ylim()
    axes.set_ylim(max(0, min(low, 99)), min(high, 100))
    axes.grid(alpha=0.3)
    beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + len(shares) // 17}
    axes.legend(fontsize="small", **(beside if len(shares) > 7 else {"loc": "best"}))
    return image(figure, title)
