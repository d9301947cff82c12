"""Running a search: its size and likely time, the logics as they come, proofs and repairs."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.compute import checkpoint, uncancellable
from ...core.errors import InputError
from ...figures.labels import percent
from ...inference import Found, count_logics, repairs, search
from ...inference.assessment import Assessment, assess, score, score_name
from ...inference.evidence.problem import Problem
from ...inference.search import forecast
from ...landscape.attractors import few_stay
from ...model import Model
from ..explorer.part import JobPart
from ..explorer.scene import Scene
from ..framework.jobs import Job
from ..framework.markup import Panel, pager, shorten, tag
from .settings import network_key

BUDGET = 60
_ROWS = 12
_MAX_RULES, _FEW_RULES, _MAX_TYPES = 24, 6, 8
_CHANGES = {
    "flip": "Change the sign, so that",
    "remove": "Remove the edge by which",
    "add": "Add an edge, so that",
}


class Searched(NamedTuple):
    """What a search has found, each model's score, and the repairs if there is no valid logic."""

    found: Found
    scored: list[tuple[float, Model]]
    repairs: pd.DataFrame | None = None


class SearchRun(JobPart):
    """Searches for valid logics and ranks them. A click on a row loads it.

    ``n`` is how many logics it looks for at first.

    Attributes
    ----------
    found : Found or None
    repairs : DataFrame or None
        If no valid logic exists.
    rank_by : callable or None
        Gives a model's score, in place of the paper's.
    on_load : callable
        Called after a row is loaded.
    """

    title, verb, waiting = "Valid logics", "Search", "Searching…"

    def __init__(self, *arguments: Any, n: int = 100, **options: Any) -> None:
        self._sizes = sorted({10, 100, 1000, n}), n
        super().__init__(*arguments, **options)

    def build(self) -> Iterable[ipw.Widget]:
        self.rank_by: Callable[[Model], float] | None = None
        self.on_load: Callable[[], None] = lambda: None
        self._assessed: tuple[Any, dict[Model, Assessment]] = None, {}
        self._first = 0
        sizes = [(f"up to {n:,} logics", n) for n in self._sizes[0]]
        self.size = self.option("logics", ipw.Dropdown(options=sizes, value=self._sizes[1]))
        self._outlook = ipw.HTML().add_class("cg-lasting")
        self.panel = Panel(self.on_result(self._act))
        return self._outlook, self.bar(self.size), self._notice, self.panel

    @property
    def found(self) -> Found | None:
        """What the search has found."""
        return self.result.found if self.result else None

    @property
    def repairs(self) -> pd.DataFrame | None:
        """The repairs, if no valid logic exists."""
        return self.result.repairs if self.result else None

    @property
    def ranked(self) -> list[tuple[float, Model]]:
        """Each score and model, best first."""
        return sorted(self.result.scored if self.result else [], key=lambda each: -each[0])

    def to_table(self, result: Searched) -> pd.DataFrame:
        if result.repairs is not None:
            return result.repairs.drop(columns="model").set_index("change")
        return self._ranking(result)

    def to_figure(self, result: Searched, ax: Any = None) -> Any:
        return figures.plot.ranking(self._ranking(result), ax=ax) if result.scored else None

    def _ranking(self, result: Searched) -> pd.DataFrame:
        return result.found.ranking(self.rank_by, self.scene.settings.beta)

    def _assess_page(
        self, found: Found, scored: list[tuple[float, Model]]
    ) -> tuple[float, dict[int, Assessment]]:
        """Return the page's β, and position → assessment for the rows in view, best first."""
        beta = self.scene.settings.beta
        known = self._assessed[1] if beta == self._assessed[0] else {}
        order = sorted(range(len(scored)), key=lambda at: -scored[at][0])
        page = {at: scored[at][1] for at in order[self._first : self._first + _ROWS]}
        for model in page.values():
            if model not in known:
                known[model] = assess(found.problem, model, beta=beta)
        self._assessed = beta, known
        return beta, {at: known[model] for at, model in page.items()}

    def draw_controls(self, scene: Scene) -> None:
        model, asked = scene.settings.model, scene.settings.search
        self._outlook.value = size = tag(
            "p", f"The space has {count_logics(model, **asked.limits(model))}."
        )
        self.caption("Logics in which every required state lies in an attractor.")
        if self._answer is None:
            with suppress(InputError):  # running it will say what is wrong
                self._outlook.value = size + tag("p", self._expected(scene))

    def work(self, scene: Scene, job: Job) -> None:
        model, n = scene.settings.model, self.size.value
        asked = scene.settings.search.asked(model)
        scored: list[tuple[float, Model]] = []
        self._first, self._assessed = 0, (None, {})

        def show(found: Found, seconds: float = 0.05) -> None:
            until = time.monotonic() + seconds
            while len(scored) < len(found.logics) and time.monotonic() < until:
                each = model.with_logic(found.logics[len(scored)])
                scored.append(
                    (self.rank_by(each) if self.rank_by else score(found.problem, each), each)
                )
            self._assess_page(found, scored)  # the slow step, before the card is locked
            job.show(Searched(found, list(scored)), max(len(scored) / n, found.seconds / BUDGET))

        found = search(model, n=n, budget=BUDGET, progress=show, **asked)
        with uncancellable():  # a stopped search still shows what it found
            show(found, 0.3)
        while len(scored) < len(found.logics):
            checkpoint()
            show(found, 0.3)
        if found.exists is False:

            def show_repairs(table: pd.DataFrame) -> None:
                share = table.attrs["tried"] / max(1, table.attrs["changes"])
                job.show(Searched(found, [], table), share)

            show_repairs(repairs(model, progress=show_repairs, **asked))

    def _expected(self, scene: Scene) -> str:
        model = scene.settings.model
        problem = Problem.checked(model, **scene.settings.search.asked(model))
        if problem.mendable or problem.wide:
            return f"Random logics are mended until they are valid, for up to {BUDGET} s."
        share, seconds = forecast(problem, self.size.value)
        if seconds is None:
            return f"Valid logics are rare or absent, so the solver will decide, within {BUDGET} s."
        wait = "under a second" if seconds < 1 else f"about {min(seconds, BUDGET):.0f} s"
        return f"In a trial, the valid share was {share}. Expected time: {wait}."

    def draw(self, result: Searched) -> None:
        found, scored, repairs = result
        verdict = str(found)
        if found.exists is None and not found.stopped:
            screened = f": {found.candidates:,} candidates screened so far"
            verdict = f"Searching{screened if found.candidates else ''}."
        body = self._ranked_table(found, scored) if repairs is None else self._repair_table(repairs)
        self.panel.html = tag("p.cg-verdict", verdict, role="status") + body

    def _ranked_table(self, found: Found, scored: list[tuple[float, Model]]) -> Markup:
        if not scored:
            return Markup()
        problem, (beta, page) = found.problem, self._assess_page(found, scored)
        name = "Score" if self.rank_by else score_name(problem)
        rows, most = [], _MAX_RULES if len(problem.genes) <= _MAX_RULES else _FEW_RULES
        for rank, (at, assessed) in enumerate(page.items(), self._first + 1):
            value, model = scored[at]
            joined = [(g, r) for g, r in model.rules.items() if len(model.regulators(g)) > 1]
            texts = [tag("span", tag("b", g), " ", shorten(str(r), 200)) for g, r in joined[:most]]
            if len(joined) > most:
                texts.append(tag("span", f"and {len(joined) - most:,} more"))
            number = f"{value:,.1f}" if name == "Score" else f"{value:.2f}"
            cells = [tag("td", str(rank)), tag("td", number), _stability(assessed)]
            cells.append(tag("td.cg-rules", texts))
            rows.append(tag("tr", cells, tag("td", tag("button", "Load")), action=["logic", at]))
        about = "The paper's score: large basins and small plateaus for the required states"
        if name != "Score":
            about = "Summed over the required states: how often it returns after three random flips"
        now = self.scene.settings
        where = " in their own medium" if now.model.medium and now.search.medium == "held" else ""
        head = tag(
            "tr",
            tag("th", "Rank"),
            tag("th", name, title=None if self.rank_by else about),
            tag("th.cg-stay", f"Stay untreated{where}, at β = {beta:g}"),
            tag("th", "Rules"),
        )
        return tag("table.cg-list", tag("thead", head), tag("tbody", rows)) + pager(
            self._first, _ROWS, len(scored)
        )

    def _repair_table(self, repairs: pd.DataFrame) -> Markup:
        fixes, counts = repairs[repairs.fits.notna()], repairs.attrs
        rows = (
            tag(
                "tr",
                tag(
                    "td",
                    f"{_CHANGES[change]} ",
                    tag("b", source),
                    " represses " if sign < 0 else " activates ",
                    tag("b", target),
                ),
                tag("td", tag("button", "Load")),
                action=["repair", at],
            )
            for at, (change, source, target, sign) in enumerate(fixes.iloc[:, :4].to_numpy())
        )
        undecided = len(repairs) - len(fixes)
        return tag(
            "div.cg-sections",
            tag("h4", "Repairs"),
            tag(
                "p",
                f"{len(fixes):,} of {counts['changes']:,} changes to one edge make the data fit",
                f"; {undecided:,} are not decided yet" * (undecided > 0),
                ".",
            ),
            tag(
                "p.cg-help",
                "A repair may put two cell types on one plateau. Limit plateaus to prevent that.",
            ),
            tag("table.cg-list", tag("tbody", rows)),
        )

    def _act(self, result: Searched, kind: str, at: int) -> None:
        if kind == "page":
            self._first = at
            self.redraw()
            return
        self.change(
            model=result.scored[at][1] if result.repairs is None else result.repairs.model[at]
        )
        self.on_load()

    def key(self, scene: Scene) -> list[Any]:
        return network_key(scene.settings)


def _stability(assessed: Assessment) -> Markup:
    """Build the cell that tells which cell types a logic merges, and how many of each stay."""
    lines = (
        [tag("div.cg-down", f"Merges {shorten(assessed.merged, 80)}")] if assessed.merged else []
    )
    staying = list(assessed.staying.items())
    if len(staying) > _MAX_TYPES:
        staying = sorted(staying, key=lambda each: each[1])[:_MAX_TYPES]
    for name, (share, error) in staying:
        look = "div.cg-differs" if few_stay(share, error) else "div"
        lines.append(tag(look, f"{shorten(name, 20)} {percent(share, error)}"))
    if more := len(assessed.staying) - len(staying):
        lines.append(tag("div", f"and {more:,} that do better"))
    return tag("td.cg-stay", lines)
