"""What many logics say together: the census, and the ensemble of valid ones."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from ...figures.attractors import telling_genes
from ...figures.labels import percent
from ...inference import Ensemble, ensemble, prevalence, weak_genes
from ...landscape.build import QUICK_GENES
from ...model.states import decode
from ..explorer.scene import Scene, network_key
from ..explorer.views.fates import conditions
from ..framework.card import files
from ..framework.job import Job, JobPart
from ..framework.markup import Panel, bar, gene_cells, gene_heads, swatch, tag, titled_table

_TOP = 10
_MAX_RULES = 30
_BAR = "#52606d"


def _share(share: float, error: float, colour: str, most: float = 1) -> Markup:
    return tag("td.cg-bar", percent(share, error), style=bar([(colour, share / most)]))


class PrevalenceChart(JobPart):
    """Shows how often each state lies in an attractor (Figures S1A and S2A of the paper).

    Where the states are too many for that, it shows the `weak_genes` instead.

    Attributes
    ----------
    table : DataFrame or None
        As `prevalence` reports it.
    """

    title, verb, restarts = "Prevalence", "Count", True

    def build(self) -> Iterable[ipw.Widget]:
        self.table: pd.DataFrame | None = None
        sizes = [(f"up to {n:,} logics", n) for n in (10_000, 100_000, 1_000_000)]
        self.size = ipw.Dropdown(options=sizes, value=100_000)
        self.on_value(self.size, lambda _: self.start())
        self.panel = Panel()
        return self.bar(self.size), self._notice, self.panel

    def clear(self, scene: Scene) -> None:
        self.table, self.panel.html = (
            None,
            tag("p.cg-help.cg-waiting", "Counting…" if self.running else "Press Count."),
        )
        large = len(scene.settings.model.free) > QUICK_GENES
        self.size.layout.display = "none" if large else None
        self.caption(
            "With this many genes, hardly any random logic holds a cell type. These are the genes "
            "at which they fail most, so the data say most about the rules around them."
            if large
            else "How often each state lies in an attractor, over the paper's random logics."
        )

    def work(self, job: Job) -> None:
        model, asked, n = job.scene.settings.model, job.scene.settings.question, self.size.value

        if len(model.free) > QUICK_GENES:
            weak = weak_genes(model, **asked.asked(model))
            with self.publish(job, 1):
                self.table, self.panel.html = weak, self._weak_chart(job.scene, weak)
            return

        def show(table: pd.DataFrame) -> None:
            with self.publish(job, table.attrs["logics"] / n):
                self.table, self.panel.html = table, self._chart(job.scene, table)

        show(prevalence(model, medium=asked.medium, n=n, progress=show, **asked.limits(model)))

    def figure(self, ax: Any = None) -> Any:
        large = len(self.state.model.free) > QUICK_GENES
        draw = self.plot.weak_genes if large else self.plot.prevalence
        return draw(self.result(self.table), self.state.model, ax=ax)

    def _weak_chart(self, scene: Scene, table: pd.DataFrame) -> Markup:
        rows = (
            tag(
                "tr",
                tag("th", swatch(scene.named_colour(state), state)),
                tag("td", gene),
                _share(share, error, scene.named_colour(state)),
            )
            for state, gene, share, error in table.head(2 * _TOP).reset_index().to_numpy()
        )
        titles = ["Cell type", "Gene", "Logics in which it flips"]
        about = f"Sampled from {table.attrs['logics']:,} logics, ± one standard error."
        return tag("p", about) + titled_table(titles, rows)

    def _chart(self, scene: Scene, table: pd.DataFrame) -> Markup:
        genes, named = scene.settings.model.free, table.cell_type.to_numpy()
        first = np.unique(named, return_index=True)[1]
        rows = []
        for at in sorted({*range(min(_TOP, len(table))), *first[named[first] != ""].tolist()}):
            colour = scene.named_colour(named[at]) if named[at] else _BAR
            rows.append(
                tag(
                    "tr",
                    tag("td.cg-number", f"{at + 1:,}"),
                    tag("td.cg-status", swatch(colour, named[at]) if named[at] else None),
                    _share(table.share.iloc[at], table.error.iloc[at], colour, table.share.iloc[0]),
                    gene_cells(decode(table.index[at], genes), genes),
                )
            )
        count = table.attrs["logics"]
        how = (
            f"Exact, over all {count:,} logics"
            if table.attrs["exhaustive"]
            else f"Sampled from {count:,} logics, ± one standard error"
        )
        unseen = [name for name in scene.settings.model.named_states() if name not in named[first]]
        head = tag(
            "tr", tag("th", "Rank"), tag("th"), tag("th", "Share of logics"), gene_heads(genes)
        )
        return tag(
            "p",
            f"{how}, with the medium {scene.settings.question.medium}.",
            f" Not seen: {', '.join(unseen)}." * bool(unseen),
        ) + tag("div.cg-wide", tag("table.cg-states", tag("thead", head), tag("tbody", rows)))

    def _key(self, scene: Scene) -> list[Any]:
        now = scene.settings
        if len(now.model.free) > QUICK_GENES:
            return network_key(now)
        return [*network_key(now)[:-1], now.question.medium, now.question.limits(now.model)]


class EnsembleView(JobPart):
    """Shows what a sample of valid logics agrees on: fates, extra attractors and rules.

    Attributes
    ----------
    ensemble : Ensemble or None
    spread : DataFrame or None
        Of the fates from the page's start.
    """

    title, verb, restarts = "What the data settle", "Draw", True

    def build(self) -> Iterable[ipw.Widget]:
        self.ensemble: Ensemble | None = None
        self.spread: pd.DataFrame | None = None
        self._kept: tuple[list[Any], Ensemble] | None = None
        self.size = ipw.Dropdown(
            options=[(f"{n:,} valid logics", n) for n in (10, 50, 200, 1000)],
            value=200 if len(self.state.model.free) <= QUICK_GENES else 10,
        )
        self.on_value(self.size, lambda _: self.start())
        self.panel = Panel()
        return self.bar(self.size), self._notice, self.panel

    def clear(self, scene: Scene) -> None:
        self.ensemble = self.spread = None
        self.panel.html = tag("p.cg-help.cg-waiting", "Drawing…" if self.running else "Press Draw.")
        self.caption("Many logics fit the same data. Trust what most of them agree on.")

    def work(self, job: Job) -> None:
        now, n = job.scene.settings, self.size.value
        key = [*network_key(now), n]

        def report(share: float) -> None:
            with self.publish(job, 0.7 * share):
                pass

        if self._kept and self._kept[0] == key:
            sample = self._kept[1]
        else:
            sample = ensemble(now.model, n=n, progress=report, **now.question.asked(now.model))
            self._kept = None if job.stopped else (key, sample)
        spread = sample.spread(now.start, now.beta, locked=now.locked, stays=now.stays)
        html = tag(
            "div.cg-sections",
            tag(
                "p.cg-verdict",
                f"{sample.distribution}.",
                " Shares are ± one standard error." * (not math.isnan(sample.effective_size)),
                " Each logic's fates and attractors are sampled." * sample.sampled,
            ),
            self._fates(job.scene, spread),
            self._extras(job.scene, sample),
            self._rules(sample),
        )
        with self.publish(job, 1):
            self.ensemble, self.spread, self.panel.html = sample, spread, html

    @property
    def table(self) -> pd.DataFrame | None:
        """The spread of the fates."""
        return self.spread

    def figure(self, ax: Any = None) -> Any:
        return self.plot.fate_spread(self.result(self.spread), self.state.model, ax=ax)

    def saves(self) -> dict[str, Callable[[], bytes]]:
        def drawn() -> Ensemble:
            return self.result(self.ensemble)

        return (
            files("fates", lambda: self.result(self.spread), self.figure)
            | files(
                "roadblocks",
                lambda: drawn().extra_attractors,
                lambda: self.plot.extra_attractors(drawn().extra_attractors, self.state.model),
            )
            | files("rules", lambda: drawn().rules, lambda: self.plot.rule_shares(drawn().rules))
        )

    def _fates(self, scene: Scene, spread: pd.DataFrame) -> Markup:
        rows = []
        for name, (mean, error, p5, p25, p50, p75, p95) in zip(
            spread.index, spread.to_numpy(), strict=True
        ):
            colour, tick = scene.named_colour(name), 0.004
            parts = [("#eceff2", p5), (colour + "55", p25 - p5), (colour, max(0, p50 - p25 - tick))]
            parts += [("#1f2933", tick), (colour, p75 - p50), (colour + "55", p95 - p75)]
            numbers = (
                percent(mean) + f" ± {100 * error:.1f}" * bool(error >= 0),
                f"{percent(p5)} to {percent(p95)}",
            )
            rows.append(
                tag(
                    "tr",
                    tag("th", swatch(colour, name)),
                    (tag("td", each) for each in numbers),
                    tag("td.cg-spread", style=bar(parts)),
                )
            )
        titles = [
            "Fate",
            "Mean",
            "Nine logics in ten",
            "From 0 to 100%: nine in ten, half, and the median",
        ]
        # The page's held genes are no part of an ensemble.
        start = scene.settings.model.state_name(scene.start_name)
        heading = tag("h4", f"Fates from {start}, at {conditions(scene)}")
        return heading + titled_table(titles, rows)

    def _extras(self, scene: Scene, sample: Ensemble) -> Markup:
        extras, rows = sample.extra_attractors, []
        extras = extras[(extras.index < _TOP // 2) | (extras.name != "")]
        genes = telling_genes(scene.settings.model.free, extras["values"].tolist())
        for share, error, name, _, _, values in extras.to_numpy():
            colour = scene.named_colour(name) if name else _BAR
            label = tag("td.cg-status", swatch(colour, name) if name else None)
            rows.append(tag("tr", label, _share(share, error, colour), gene_cells(values, genes)))
        head = tag("tr", tag("th"), tag("th", "Share of logics"), gene_heads(genes))
        table = tag("div.cg-wide", tag("table.cg-states", tag("thead", head), tag("tbody", rows)))
        return tag("h4", "Extra attractors: predicted roadblocks") + (
            table if rows else tag("p", "None.")
        )

    def _rules(self, sample: Ensemble) -> Markup:
        rows = (
            tag(
                "tr",
                tag("th", gene),
                tag("td", rule),
                _share(share, error, _BAR),
                tag("td", "" if pd.isna(prior) else percent(prior)),
                tag("td", f"{seen:,}", "" if pd.isna(possible) else f" of {possible:,}"),
            )
            for gene, rule, share, error, prior, seen, possible in sample.rules.head(
                _MAX_RULES
            ).itertuples()
        )
        titles = ["Gene", "Commonest rule", "Share of logics", "Before the data", "Rules seen"]
        cut = f": the first {_MAX_RULES} of {len(sample.rules):,}" * (
            len(sample.rules) > _MAX_RULES
        )
        return tag("h4", f"Which rules the data pin down{cut}") + (
            titled_table(titles, rows) if len(sample.rules) else tag("p", "No gene has a choice.")
        )

    def _key(self, scene: Scene) -> list[Any]:
        now = scene.settings
        return [*network_key(now), now.start, now.beta, now.locked, now.stays]
