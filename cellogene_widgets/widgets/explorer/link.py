"""The explorer's settings as data for a link, as Python, and as a Binder link.

A link holds the whole model, so it does not depend on the examples of the release that opens it.
"""

from dataclasses import asdict
from functools import cache
from itertools import product
from pprint import pformat
from typing import Any
from urllib.parse import quote

import numpy as np

from ... import cases
from ...core.errors import InputError, whole_number
from ...core.limits.pages import MAX_LINK_CELLS, MAX_LINK_STATES
from ...figures import Projection
from ...formats import document
from ...formats.document import check_fields
from ...landscape import Attractor, Mixture
from ...model import Model
from ...model.states import Values, check_genes, check_values, decode
from ..framework.link import Code, call, faults_reported, pack, unpack
from .scene import Scene
from .settings import ASKED, SECTIONS, Settings

_KINDS: dict[str, Any] = {
    "model": dict,
    "beta": int | float,
    "start": str | dict | list,
    "plateau": dict | None,
    "gene": str,
    "fixed": dict,
    "locked": list,
    "stays": int,
    "view": str | dict,
    "method": str,
    "search": dict,
    "plan": dict | str,
    "editor": dict,
}


def encode(settings: Settings, positions: dict[str, Any] | None = None) -> str:
    """Write settings, and the positions of a page's own controls, as text for a URL."""
    return pack(to_data(settings) | {"page": positions or {}})


def parse(text: str) -> tuple[Settings, dict[str, Any]]:
    """Read what `encode` wrote, checking it as any input."""
    data = unpack(text)
    with faults_reported():
        positions = dict(data.pop("page", {})) if isinstance(data, dict) else {}
        return from_data(data, positions), positions


def to_data(settings: Settings) -> dict[str, Any]:
    """Write settings as plain data."""
    start, plateau, view = settings.start, None, settings.view
    if isinstance(start, Attractor):
        if len(start.states) > MAX_LINK_STATES:
            raise InputError("The start has too many states for a link. Start from one of them.")
        steps = np.diff(start.states, prepend=0).tolist()
        plateau = {"genes": start.genes, "fixed": start.fixed, "steps": steps}
    return {name: getattr(settings, name, None) for name in _KINDS} | {
        "model": document.to_data(settings.model),
        "start": "" if plateau else _counted(start),
        "plateau": plateau,
        "view": asdict(view) if isinstance(view, Projection) else view,
        **{name: getattr(settings, name).to_data() for name in SECTIONS},
    }


def from_data(data: Any, positions: dict[str, Any]) -> Settings:
    """Read what `to_data` wrote, or a link of format 1, checking it as any input."""
    if isinstance(data, dict) and "question" in data:  # format 1
        data = {"method": "auto", "plan": positions.pop("plan", {}), "editor": {}} | data
        data["search"] = data.pop("question")
    check_fields("link", data, _KINDS)
    model, plateau = document.from_data(data.pop("model")), data.pop("plateau")
    if plateau:
        data["start"] = _attractor(model, plateau)
    elif isinstance(start := data["start"], list) and start and isinstance(start[0], dict):
        data["start"] = _union(model, start, check_values(data["fixed"], model.genes))
    else:
        data["start"] = _mixture(start)
    if isinstance(data["view"], dict):
        data["view"] = Projection(**data["view"])
    data |= {name: kind.from_data(data[name]) for name, kind in SECTIONS.items()}
    return Scene(Settings.opening(model).changed(**data)).settings


def _counted(start: Any) -> Any:
    """Write a mixture as a list of [start, count]."""
    if not isinstance(start, Mixture):
        return start
    return [[_counted(each), count] for each, count in zip(start, start.counts, strict=True)]


def _mixture(start: Any) -> Any:
    """Read what `_counted` wrote."""
    if not isinstance(start, list):
        return start
    starts, counts = zip(*start, strict=True)
    cells = [whole_number("A start's cells", count, 1, MAX_LINK_CELLS) for count in counts]
    return Mixture.of(map(_mixture, starts), cells)


def _union(model: Model, starts: list[Any], fixed: Values) -> Mixture:
    """Read gene values without counts, which stand for each state that fits any of them, once."""
    starts = [check_values(each, model.genes) for each in starts]
    held = model.fixed | dict(fixed)
    genes = [g for g in model.genes if g not in held and any(g in each for each in starts)]
    distinct: dict[tuple[int, ...], dict[str, int]] = {}
    for start in starts:
        for values in product(*([start[g]] if g in start else [0, 1] for g in genes)):
            distinct.setdefault(values, start | dict(zip(genes, values, strict=True)))
            if len(distinct) > MAX_LINK_STATES:
                raise InputError("Its start has too many states.")
    return Mixture.of(distinct.values())


def _attractor(model: Model, data: Any) -> Attractor:
    check_fields("start", data, {"genes": list, "fixed": dict, "steps": list})
    genes, steps = check_genes(data["genes"], model.genes), np.array(data["steps"], np.int64)
    states = np.cumsum(steps)
    if (
        steps.ndim != 1
        or not 0 < len(steps) <= MAX_LINK_STATES
        or steps.min() < 0
        or steps.max() >> 28
        or states[-1] >> min(len(genes), 28)
    ):
        raise ValueError
    return Attractor(
        "", 0, states.astype(np.int32), genes, check_values(data["fixed"], model.genes), ()
    )


def as_python(settings: Settings, positions: dict[str, Any] | None = None) -> str:
    """Write code that opens the explorer with these settings and positions, as plain literals."""
    model, opening = settings.model, Settings.opening(settings.model)
    lines = ["import cellogene_widgets as cg", "", f"model = {model_code(model)}"]
    changed = {
        name: value
        for name in (*ASKED, "gene", "view", *SECTIONS)
        if (value := getattr(settings, name)) != getattr(opening, name) or name in ("beta", "start")
    }
    if isinstance(start := settings.start, Attractor):
        states = [decode(state, start.genes) | dict(start.fixed) for state in start.states]
        start = _union(model, states, settings.fixed)
    changed["start"] = _literal(start)
    if isinstance(view := changed.get("view"), Projection):
        changed["view"] = Code(call("cg.figures.Projection", asdict(view), 2))
    changed |= {name: Code(changed[name].python()) for name in SECTIONS if name in changed}
    lines.append(f"page = {call('cg.explore', {'model': Code('model'), **changed})}")
    if positions:
        lines.append(f"page.state.place({pformat(positions, sort_dicts=False)})")
    return "\n".join([*lines, "page"])


def _literal(start: Any) -> Any:
    """Write a mixture as a list with repeats."""
    if not isinstance(start, Mixture):
        return start
    return [
        _literal(each) if count == 1 else Code(f"*[{_literal(each)!r}] * {count}")
        for each, count in zip(start, start.counts, strict=True)
    ]


@cache
def _case_data(case: str) -> dict[str, Any]:
    return document.to_data(getattr(cases, case)())


def model_code(model: Model) -> str:
    """Write an expression that gives a model."""
    data = document.to_data(model)
    for case in cases.__all__:
        known = _case_data(case)
        if known | {"logic": None} == data | {"logic": None}:
            edits = {
                gene: rule
                for gene, rule in data["logic"].items()
                if known["logic"].get(gene) != rule
            }
            return f"cg.cases.{case}()" + f".with_logic({pformat(edits, sort_dicts=False)})" * bool(
                edits
            )
    return call(
        "cg.Model.from_edges",
        {name: value for name, value in data.items() if value or name in ("edges", "medium")},
    )


def binder_link(
    repository: str,
    dashboard: str = "dashboards/index.ipynb",
    state: Any = None,
    ref: str = "HEAD",
    hub: str = "https://mybinder.org",
) -> str:
    """Build a link that opens a dashboard of a repository on Binder.

    Parameters
    ----------
    repository : str
        "owner/name" on GitHub, or the URL of any git repository.
    dashboard : str
        The notebook's path in the repository, or the name of one of ours, such as "toy".
    state : ExplorerState, Explorer or link, optional
        The settings to open with.
    ref : str
        A branch, tag or commit. For a paper, use one that will not move.
    hub : str
        The BinderHub.

    Returns
    -------
    str
    """
    place = (
        repository.strip()
        .removesuffix("/")
        .removesuffix(".git")
        .removeprefix("https://github.com/")
    )
    if "://" in place:
        spec = f"git/{quote(repository.strip(), safe='')}"
    elif place.count("/") == 1 and all(place.split("/")):
        spec = f"gh/{quote(place)}"
    else:
        raise InputError(f'A repository is "owner/name" or a URL, not {repository!r}.')
    if not dashboard.endswith(".ipynb"):
        dashboard = f"dashboards/{dashboard}.ipynb"
    path = f"voila/render/{quote(dashboard.lstrip('/'))}"
    if state is not None:
        settings, page = (
            parse(state)
            if isinstance(state, str)
            else (getattr(state, "state", state).settings, {})
        )
        path += f"?state={encode(settings, page)}"
    return f"{hub.rstrip('/')}/v2/{spec}/{quote(ref, safe='')}?urlpath={quote(path, safe='')}"


def binder_badge(*arguments: Any, **options: Any) -> str:
    """Return Markdown for a badge that opens `binder_link`, which takes the same arguments."""
    link = binder_link(*arguments, **options)
    return f"[![Open in Binder]({link.partition('/v2/')[0]}/badge_logo.svg)]({link})"
