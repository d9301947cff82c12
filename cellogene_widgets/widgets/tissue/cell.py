"""Cards about one cell (Figs. 1 to 3)."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ... import tissue
from ...core.errors import listing
from ...figures import charts
from ...figures.chart import Chart
from ...figures.charts.common import sentences
from ...figures.network import network as lay_out
from ...figures.tissue import cell
from ...model import Model
from ...model.states import decode
from ...tissue.cell_types import solved_types
from ...tissue.control import forcing
from ...tissue.settings import describe_network, describe_values
from ..framework.jobs import Job, JobCard
from ..framework.markup import Panel, tag, titled_table
from ..framework.slider import Slider
from .cards import ChartCard, TissueCard, by_paper_number, dial

_CHANCES = 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1
_TABULATED_INPUTS, _LISTED_ATTRACTORS, _LISTED_KERNELS = 5, 12, 6


class _NetworkCard(TissueCard):
    """A card whose result is the network itself."""

    uses = ()

    def compute(self, scene: Any) -> Model:
        return scene.settings.tissue.network

    def settings_in_words(self, network: Model) -> str:
        return describe_network(network)

    def explain(self, result: Any) -> None:
        self.caption(self.help)


class Wiring(_NetworkCard, ChartCard):
    """Draws the genes and their edges."""

    title, height, legend = "Wiring", 180, False

    def charts(self, network: Model) -> list[Chart]:
        legend = "→ activates, red ⊣ represses, dashed does both or neither"
        chart = charts.network(network, letters=9)
        return [replace(chart, caption=sentences(lay_out(network).note, legend))]

    def to_table(self, network: Model) -> pd.DataFrame:
        return network.edges


class TruthTables(_NetworkCard):
    """Lists each gene's rule, and its output for each value of its inputs."""

    title, help = "Rules", "Outputs for inputs 00, 01, 10, 11. A dot keeps the value."

    def results(self) -> Iterable[ipw.Widget]:
        self.panel = Panel()
        return [self.panel]

    def draw(self, network: Model) -> None:
        rows = (
            tag(
                "tr",
                tag("th", g),
                tag("td", by),
                tag("td.cg-bits", to),
                tag("td.cg-rules", r[:200]),
            )
            for g, by, to, r in self.to_table(network).itertuples()
        )
        table = titled_table(["Gene", "Inputs", "Outputs", "Rule"], rows)
        self.panel.html = tag("div.cg-scroll", table)
        self.explain(network)

    def to_table(self, network: Model) -> pd.DataFrame:
        rows = [
            (gene, listing(network.regulators(gene)), _outputs(network, gene), rule)
            for gene, rule in network.logic.items()
        ]
        return pd.DataFrame(rows, columns=["gene", "inputs", "outputs", "rule"]).set_index("gene")


def _outputs(network: Model, gene: str) -> str:
    if not 0 < len(network.regulators(gene)) <= _TABULATED_INPUTS:
        return ""
    return "".join("0·1"[effect + 1] for effect in network.truth_table(gene).sort_index().effect)


class StateGraph(_NetworkCard, ChartCard):
    """Draws the state-transition graph."""

    title, height = "State transitions", 180

    def charts(self, network: Model) -> list[Chart]:
        return [cell.state_graph(network)]

    def to_table(self, network: Model) -> pd.DataFrame:
        graph = tissue.transitions(network)
        return by_paper_number(graph.assign(next=tissue.paper_number(graph.next, network)), network)


class AttractorKernels(JobCard, TissueCard):
    """Lists the attractors, each with the smallest kernels that force it."""

    title, uses, restarts, height = "Attractors and their smallest kernels", (), True, 110
    help = "Pinning a kernel leads every state to its attractor. Click one to signal through it."

    def results(self) -> Iterable[ipw.Widget]:
        self.panel = Panel(self.on_result(lambda _, *genes: self.change(r=genes)))
        return self._status, self.panel

    def work(self, scene: Any, job: Job) -> None:
        network, kernels = scene.settings.tissue.network, []
        found = tissue.attractors(network)
        if len(found) > _LISTED_ATTRACTORS:
            found.attrs["caption"] += f" The {_LISTED_ATTRACTORS} largest of {len(found):,}."
        for states in found.states[:_LISTED_ATTRACTORS]:
            kernels.append(forcing(network, states))
            job.show(found.head(len(kernels)).assign(kernels=pd.Series(kernels)))

    def draw(self, table: pd.DataFrame) -> None:
        network, rows = table.attrs["settings"].network, []
        for states, _, basin, kernels in table.to_numpy():
            values = [decode(state, network.free) for state in states]
            on = listing(gene for gene in network.free if all(each[gene] for each in values))
            cells = cell.cycle_name(states, network, 6), on or "none", f"{basin:,}", _chips(kernels)
            rows.append(tag("tr", (tag("td", each) for each in cells)))
        self.panel.html = titled_table(["States s", "Always ON", "Basin", "Smallest kernels"], rows)
        self.explain(table)

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        network = table.attrs["settings"].network
        return table.assign(
            states=[cell.cycle_name(cycle, network, len(cycle)) for cycle in table.states],
            kernels=["; ".join(map(describe_values, kernels)) for kernels in table.kernels],
        )


def _chips(kernels: list[dict[str, int]]) -> str:
    if not kernels:
        return "none: pinning its steady genes leaves other attractors"
    if kernels == [{}]:
        return "none is needed"
    shown = kernels[:_LISTED_KERNELS]
    return tag("div.cg-chips", (tag("button", describe_values(k), action=list(k)) for k in shown))


class SteadyStates(ChartCard):
    """Draws the exact distributions of the unpinned cell and of each pinned type."""

    title, uses, columns, height = "Steady states", ("q", "r"), 2, 190

    def compute(self, scene: Any) -> tissue.CellTypes:
        now = self.used(scene)
        return solved_types(now.network, now.r, now.q)

    def charts(self, types: tissue.CellTypes) -> list[Chart]:
        return cell.steady_states(types)

    def to_table(self, types: tissue.CellTypes) -> pd.DataFrame:
        return by_paper_number(types.table, types.settings.network)


class SwitchingKernel(ChartCard):
    """Switches the first kernel gene at random, and shows the mixture that results."""

    title, uses, columns, height = "A kernel that switches", ("q", "r", "seed"), 2, 190

    def build(self) -> Iterable[ipw.Widget]:
        self.up = self.bind("up", Slider(stops=_CHANCES, help="chance of 1 → 2"))
        self.down = self.bind("down", Slider(stops=_CHANCES, help="chance of 2 → 1"))
        dials = (
            dial("1 → 2", "chance that it turns ON in a step", self.up),
            dial("2 → 1", "chance that it turns off", self.down),
        )
        return ipw.HBox(dials).add_class("cg-lasting"), *self.results()

    def compute(self, scene: Any) -> tissue.DynamicKernel:
        now, chances = self.used(scene), {(1, 2): scene.settings.up, (2, 1): scene.settings.down}
        return tissue.dynamic_kernel(now.network, chances, now.r[0], now.q, seed=now.seed)

    def charts(self, found: tissue.DynamicKernel) -> list[Chart]:
        return cell.dynamic_kernel(found)

    def explain(self, found: tissue.DynamicKernel) -> None:
        time, weight = found.weights.time, found.weights.spectral
        self.caption(
            f"{found.settings.r[0]} is off {time.c1:.1%} of the time and ON {time.c2:.1%}. The "
            f"spectral weights are {weight.c1:.1%} and {weight.c2:.1%}: they fall short if it is "
            f"fast. {found.caption}"
        )

    def to_table(self, found: tissue.DynamicKernel) -> pd.DataFrame:
        return found.weights
