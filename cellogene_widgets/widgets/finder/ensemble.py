"""What many logics say together: the census, and the ensemble of valid ones."""

import math
from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...figures.attractors import telling_genes
from ...figures.labels import percent
from ...inference import Ensemble, ensemble, prevalence, weak_genes
from ...landscape.build import QUICK_GENES
from ...model.states import decode
from ..explorer.part import JobPart
from ..explorer.scene import Scene
from ..explorer.views.fates import conditions
from ..framework.exports import Maker, files
from ..framework.jobs import Job
from ..framework.markup import Panel, bar, gene_cells, gene_heads, swatch, tag, titled_table
from .settings import network_key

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
    waiting = "Counting…"

    def build(self) -> Iterable[ipw.Widget]:
        sizes = [(f"up to {n:,} logics", n) for n in (10_000, 100_000, 1_000_000)]
        self.size = self.option("census", ipw.Dropdown(options=sizes, value=100_000))
        self.panel = Panel()
        return self.bar(self.size), self._notice, self.panel

    def draw_controls(self, scene: Scene) -> None:
        large = len(scene.settings.model.free) > QUICK_GENES
        self.size.layout.display = "none" if large else None
        self.caption(
            "With this many genes, hardly any random logic holds a cell type. These are the genes "
            "at which they fail most, so the data say most about the rules around them."
            if large
            else "How often each state lies in an attractor, over the paper's random logics."
        )

    def work(self, scene: Scene, job: Job) -> pd.DataFrame:
        model, asked, n = scene.settings.model, scene.settings.search, self.size.value
        if len(model.free) > QUICK_GENES:
            return weak_genes(model, **asked.asked(model))

        def show(table: pd.DataFrame) -> None:
            job.show(table, table.attrs["logics"] / n)

        return prevalence(model, medium=asked.medium, n=n, progress=show, **asked.limits(model))

    def draw(self, table: pd.DataFrame) -> None:
        large = len(self.scene.settings.model.free) > QUICK_GENES
        self.panel.html = (self._weak_chart if large else self._chart)(self.scene, table)

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def to_figure(self, table: pd.DataFrame, ax: Any = None) -> Any:
        model = self.scene.settings.model
        draw = figures.plot.weak_genes if len(model.free) > QUICK_GENES else figures.plot.prevalence
        return draw(table, model, ax=ax)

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
            f"{how}, with the medium {scene.settings.search.medium}.",
            f" Not seen: {', '.join(unseen)}." * bool(unseen),
        ) + tag("div.cg-wide", tag("table.cg-states", tag("thead", head), tag("tbody", rows)))

    def key(self, scene: Scene) -> list[Any]:
        now = scene.settings
        if len(now.model.free) > QUICK_GENES:
            return network_key(now)
        return [*network_key(now)[:-1], now.search.medium, now.search.limits(now.model)]


class EnsembleView(JobPart):
    """Shows what a sample of valid logics agrees on: fates, extra attractors and rules.

    Attributes
    ----------
    ensemble : Ensemble or None
    spread : DataFrame or None
        Of the fates from the page's start.
    """

    title, verb, restarts = "What the data settle", "Draw", True
    waiting = "Drawing…"

    def build(self) -> Iterable[ipw.Widget]:
        self._kept: tuple[list[Any], Ensemble] | None = None
        self.size = ipw.Dropdown(
            options=[(f"{n:,} valid logics", n) for n in (10, 50, 200, 1000)],
            value=200 if len(self.state.model.free) <= QUICK_GENES else 10,
        )
        self.option("ensemble", self.size)
        self.panel = Panel()
        return self.bar(self.size), self._notice, self.panel

    @property
    def ensemble(self) -> Ensemble | None:
        """The valid logics."""
        return self.result[0] if self.result else None

    @property
    def spread(self) -> pd.DataFrame | None:
        """The spread of the fates from the page's start."""
        return self.table

    def draw_controls(self, scene: Scene) -> None:
        self.caption("Many logics fit the same data. Trust what most of them agree on.")

    def work(self, scene: Scene, job: Job) -> tuple[Ensemble, pd.DataFrame]:
        now, n = scene.settings, self.size.value
        key = [*network_key(now), n]
        if self._kept and self._kept[0] == key:
            sample = self._kept[1]
        else:
            asked = now.search.asked(now.model)
            sample = ensemble(now.model, n=n, progress=lambda at: job.progress(0.7 * at), **asked)
            self._kept = None if job.stopped else (key, sample)
        spread = sample.spread(now.start, now.beta, locked=now.locked, stays=now.stays)
        sample.extra_attractors, sample.rules  # noqa: B018  (slow, so computed here)
        return sample, spread

    def draw(self, result: tuple[Ensemble, pd.DataFrame]) -> None:
        sample, spread = result
        self.panel.html = tag(
            "div.cg-sections",
            tag(
                "p.cg-verdict",
                f"{sample.distribution}.",
                " Shares are ± one standard error." * (not math.isnan(sample.effective_size)),
                " Each logic's fates and attractors are sampled." * sample.sampled,
            ),
            self._fates(self.scene, spread),
            self._extras(self.scene, sample),
            self._rules(sample),
        )

    def to_table(self, result: tuple[Ensemble, pd.DataFrame]) -> pd.DataFrame:
        return result[1]

    def to_figure(self, result: tuple[Ensemble, pd.DataFrame], ax: Any = None) -> Any:
        return figures.plot.fate_spread(result[1], self.scene.settings.model, ax=ax)

    def exports(self) -> dict[str, Maker]:
        return (
            files("fates", self.to_table, self.to_figure)
            | files(
                "roadblocks",
                lambda result: result[0].extra_attractors,
                lambda result: figures.plot.extra_attractors(
                    result[0].extra_attractors, self.scene.settings.model
                ),
            )
            | files(
                "rules",
                lambda result: result[0].rules,
                lambda result: figures.plot.rule_shares(result[0].rules),
            )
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

    def key(self, scene: Scene) -> list[Any]:
        now = scene.settings
        return [*network_key(now), now.start, now.beta, now.locked, now.stays]
