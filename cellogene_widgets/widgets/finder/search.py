"""Running a search: its size and likely time, the logics as they come, proofs and repairs."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ...core.compute import checkpoint, uncancellable
from ...core.errors import InputError
from ...figures.labels import percent
from ...inference import Found, count_logics, repairs, search
from ...inference.assessment import Assessment, assess, score, score_name
from ...inference.evidence.problem import Problem
from ...inference.search import forecast
from ...landscape.attractors import few_stay
from ...model import Model
from ..explorer.scene import Scene, network_key
from ..framework.job import Job, JobPart
from ..framework.markup import Panel, pager, shorten, tag

BUDGET = 60
_ROWS = 12
_MAX_RULES, _FEW_RULES, _MAX_TYPES = 24, 6, 8
_CHANGES = {
    "flip": "Change the sign, so that",
    "remove": "Remove the edge by which",
    "add": "Add an edge, so that",
}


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

    title, verb = "Valid logics", "Search"

    def __init__(self, *arguments: Any, n: int = 100, **options: Any) -> None:
        self._sizes = sorted({10, 100, 1000, n}), n
        super().__init__(*arguments, **options)

    def build(self) -> Iterable[ipw.Widget]:
        self.found: Found | None = None
        self.repairs: pd.DataFrame | None = None
        self.rank_by: Callable[[Model], float] | None = None
        self.on_load: Callable[[], None] = lambda: None
        self._scored: list[tuple[float, Model]] = []
        self._assessed: tuple[float, dict[Model, Assessment]] = self.state.settings.beta, {}
        self._first = 0
        self.size = ipw.Dropdown(
            options=[(f"up to {n:,} logics", n) for n in self._sizes[0]], value=self._sizes[1]
        )
        self.on_value(self.size, self._resized)
        self._outlook, self.panel = ipw.HTML(), Panel(self.handler(self._act))
        return self._outlook, self.bar(self.size), self._notice, self.panel

    @property
    def ranked(self) -> list[tuple[float, Model]]:
        """Each score and model, best first."""
        return sorted(self._scored, key=lambda each: -each[0])

    @property
    def table(self) -> pd.DataFrame | None:
        """The ranked logics, or the repairs."""
        if self.repairs is not None:
            return self.repairs.drop(columns="model").set_index("change")
        return self._ranking() if self.found else None

    def figure(self, ax: Any = None) -> Any:
        return self.plot.ranking(self._ranking(), ax=ax)

    def _ranking(self) -> pd.DataFrame:
        found, beta = self.result(self.found), self.state.settings.beta
        return found.ranking(self.rank_by, beta)

    def refresh(self, scene: Scene) -> None:
        """Follow β too, which changes how many cells stay, but not which logics are valid."""
        super().refresh(scene)
        found = self.found
        if self._active and found and scene.settings.beta != self._assessed[0]:
            self._assess_page(found, self._scored)
            with self._publishing:
                if self.found:
                    self._show()

    def _assess_page(
        self, found: Found, scored: list[tuple[float, Model]]
    ) -> tuple[float, dict[int, Assessment]]:
        """Return the page's β, and position → assessment for the rows in view, best first."""
        beta = self.state.settings.beta
        known = self._assessed[1] if beta == self._assessed[0] else {}
        order = sorted(range(len(scored)), key=lambda at: -scored[at][0])
        page = {at: scored[at][1] for at in order[self._first : self._first + _ROWS]}
        for model in page.values():
            if model not in known:
                known[model] = assess(found.problem, model, beta=beta)
        self._assessed = beta, known
        return beta, {at: known[model] for at, model in page.items()}

    def draw(self, scene: Scene) -> None:
        super().draw(scene)
        model, asked = scene.settings.model, scene.settings.question
        self._outlook.value = size = tag(
            "p", f"The space has {count_logics(model, **asked.limits(model))}."
        )
        self.caption("Logics in which every required state lies in an attractor.")
        if self._job is None:
            with suppress(InputError):  # running it will say what is wrong
                self._outlook.value = size + tag("p", self._expected(scene))

    def clear(self, scene: Scene) -> None:
        self.found = self.repairs = None
        self._scored, self._first, self._assessed = [], 0, (scene.settings.beta, {})
        self.panel.html = tag(
            "p.cg-help.cg-waiting", "Searching…" if self.running else "Press Search."
        )

    def work(self, job: Job) -> None:
        model, n = job.scene.settings.model, self.size.value
        asked = job.scene.settings.question.asked(model)
        scored: list[tuple[float, Model]] = []

        def show(found: Found, seconds: float = 0.05) -> None:
            until = time.monotonic() + seconds
            while len(scored) < len(found.logics) and time.monotonic() < until:
                each = model.with_logic(found.logics[len(scored)])
                scored.append(
                    (self.rank_by(each) if self.rank_by else score(found.problem, each), each)
                )
            self._assess_page(found, scored)  # the slow step, before the page is locked
            with self.publish(job, max(len(scored) / n, found.seconds / BUDGET)):
                self.found, self._scored = found, list(scored)
                self._show()

        found = search(model, n=n, budget=BUDGET, progress=show, **asked)
        with uncancellable():  # a stopped search still shows what it found
            show(found, 0.3)
        while len(scored) < len(found.logics):
            checkpoint()
            show(found, 0.3)
        if found.exists is False:

            def show_repairs(table: pd.DataFrame) -> None:
                with self.publish(job, table.attrs["tried"] / max(1, table.attrs["changes"])):
                    self.repairs = table
                    self._show()

            show_repairs(repairs(model, progress=show_repairs, **asked))

    def _resized(self, _: int) -> None:
        self._drop()
        self.state.redraw(background=True)

    def _expected(self, scene: Scene) -> str:
        model = scene.settings.model
        problem = Problem.checked(model, **scene.settings.question.asked(model))
        if problem.mendable or problem.wide:
            return f"Random logics are mended until they are valid, for up to {BUDGET} s."
        share, seconds = forecast(problem, self.size.value)
        if seconds is None:
            return f"Valid logics are rare or absent, so the solver will decide, within {BUDGET} s."
        wait = "under a second" if seconds < 1 else f"about {min(seconds, BUDGET):.0f} s"
        return f"In a trial, the valid share was {share}. Expected time: {wait}."

    def _show(self) -> None:
        assert self.found
        verdict = str(self.found)
        if self.found.exists is None and not self.found.stopped:
            screened = f": {self.found.candidates:,} candidates screened so far"
            verdict = f"Searching{screened if self.found.candidates else ''}."
        body = self._repair_table() if self.repairs is not None else self._ranked_table()
        self.panel.html = tag("p.cg-verdict", verdict, role="status") + body

    def _ranked_table(self) -> Markup:
        if not self._scored:
            return Markup()
        assert self.found
        problem, (beta, page) = self.found.problem, self._assess_page(self.found, self._scored)
        name = "Score" if self.rank_by else score_name(problem)
        rows, most = [], _MAX_RULES if len(problem.genes) <= _MAX_RULES else _FEW_RULES
        for rank, (at, assessed) in enumerate(page.items(), self._first + 1):
            value, model = self._scored[at]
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
        now = self.state.settings
        where = " in their own medium" if now.model.medium and now.question.medium == "held" else ""
        head = tag(
            "tr",
            tag("th", "Rank"),
            tag("th", name, title=None if self.rank_by else about),
            tag("th.cg-stay", f"Stay untreated{where}, at β = {beta:g}"),
            tag("th", "Rules"),
        )
        return tag("table.cg-list", tag("thead", head), tag("tbody", rows)) + pager(
            self._first, _ROWS, len(self._scored)
        )

    def _repair_table(self) -> Markup:
        assert self.repairs is not None
        fixes, counts = self.repairs[self.repairs.fits.notna()], self.repairs.attrs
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
        undecided = len(self.repairs) - len(fixes)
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

    def _act(self, kind: str, at: int) -> None:
        if kind == "page":
            self._first = at
            self._show()
            return
        if kind == "repair" and self.repairs is not None:
            self.change(model=self.repairs.model[at])
        elif kind == "logic" and at < len(self._scored):
            self.change(model=self._scored[at][1])
        self.on_load()

    def _key(self, scene: Scene) -> list[Any]:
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
