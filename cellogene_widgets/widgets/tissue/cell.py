"""Cards about one cell (Figs. 1 to 3)."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ... import tissue
from ...core.errors import InputError, listing
from ...figures.tissue import cell
from ...model import Model
from ...model.states import decode
from ...tissue.cell_types import solved_types
from ...tissue.control import forcing
from ...tissue.network import describe_pins
from ..framework.job import Job
from ..framework.markup import Panel, tag, titled_table
from .bench import Setup
from .cards import Experiment
from .controls import dial

_CHANCES = 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1
_MAX_WIRED, _MAX_TABULATED, _MAX_ATTRACTORS = 60, 5, 12


class TableCard(Experiment):
    """An experiment whose result is a table."""

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel(self.handler(self.act)).add_class("cg-result")
        return *self.buttons(), self.panel

    @property
    def table(self) -> Any:
        """The result."""
        return self.found

    def act(self, *arguments: Any) -> None:
        """Answer a click in the table."""

    def saves(self) -> dict[str, Callable[[], bytes]]:
        return {name: make for name, make in super().saves().items() if name.endswith(".csv")}

    def tabulate(self, job: Job, found: Any, html: str, progress: float = 1) -> None:
        """Publish a result, whole or in part, with its HTML."""
        with self.publish(job):
            self.panel.html = html
            self.show(job, found, [], progress)


class Wiring(Experiment):
    """Draws the genes and their edges."""

    title, height = "Wiring", 200

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        if len(setup.network.free) > _MAX_WIRED:
            raise InputError(f"A network of over {_MAX_WIRED} genes is too dense to draw here.")
        self.caption("→ activates, red ⊣ represses, dashed does both or neither.")
        self.show(job, setup.network, [cell.wiring(setup.network)])

    def figure(self, ax: Any = None) -> Any:
        return self.plot.network(self.result(self.found), ax=ax)


class TruthTables(TableCard):
    """Lists each gene's rule, and its output for each value of its inputs."""

    title, height = "Rules", 200

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        network = setup.network
        rows = {gene: (*_outputs(network, gene), rule) for gene, rule in network.logic.items()}
        table = pd.DataFrame(rows, ["inputs", "outputs", "rule"]).T.rename_axis("gene")
        html = titled_table(
            ["Gene", "Inputs", "Outputs", "Rule"],
            (
                tag(
                    "tr",
                    tag("th", gene),
                    tag("td", inputs),
                    tag("td.cg-bits", bits),
                    tag("td.cg-rules", rule[:200]),
                )
                for gene, (inputs, bits, rule) in rows.items()
            ),
        )
        self.caption("Outputs for inputs 00, 01, 10, 11. A dot keeps the value.")
        self.tabulate(job, table, tag("div.cg-scroll", html))


def _outputs(network: Model, gene: str) -> tuple[str, str]:
    inputs = network.regulators(gene)
    if not 0 < len(inputs) <= _MAX_TABULATED:
        return listing(inputs), ""
    effects = network.truth_table(gene).sort_index().effect
    return listing(inputs), "".join("0·1"[effect + 1] for effect in effects)


class StateGraph(Experiment):
    """Draws the state-transition graph."""

    title, height = "State transitions", 200

    @property
    def table(self) -> pd.DataFrame | None:
        """Each state's successor and attractor."""
        return self.found

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        self.caption("Without noise. States flow inward, then clockwise round a cycle.")
        chart = cell.state_graph(setup.network)
        self.show(job, tissue.transitions(setup.network), [chart])


class AttractorKernels(TableCard):
    """Lists the attractors, each with the smallest kernels that force it."""

    title, height = "Attractors and their smallest kernels", 110

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        network, rows, kernels = setup.network, [], []
        found = tissue.attractors(network)
        more = f" The {_MAX_ATTRACTORS} largest of {len(found):,}." * (len(found) > _MAX_ATTRACTORS)
        self.caption(
            "Pinning a kernel leads every state to its attractor. Click one to signal through it."
            + more
        )
        for states, period, basin in found.head(_MAX_ATTRACTORS).to_numpy():
            kernels.append(forcing(network, states))
            choices: Any = [
                tag("button", describe_pins(each), action=list(each))
                for each in kernels[-1][:6]
                if each
            ]
            none = (
                "none is needed"
                if kernels[-1]
                else "none: pinning its steady genes leaves other attractors"
            )
            values = [decode(state, network.free) for state in states]
            on = [gene for gene in network.free if all(each[gene] for each in values)]
            cells = (
                " → ".join(map(str, tissue.paper_number(states[:6], network)))
                + " …" * (period > 6),
                listing(on) or "none",
                f"{basin:,}",
                tag("div.cg-chips", choices) if choices else none,
            )
            rows.append(tag("tr", (tag("td", each) for each in cells)))
            html = titled_table(["States s", "Always ON", "Basin", "Smallest kernels"], rows)
            self.tabulate(job, found.head(len(rows)).assign(kernels=pd.Series(kernels)), html)

    def act(self, *genes: Any) -> None:
        self.bench.update(r=genes)


class SteadyStates(Experiment):
    """Draws the exact distributions of the unpinned cell and of each pinned type."""

    title, uses, columns, height = "Steady states", ("q", "r"), 2, 190

    @property
    def table(self) -> pd.DataFrame | None:
        """The distributions."""
        return self.found and self.found.table

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        types = solved_types(setup.network, setup.settings.r, setup.settings.q)
        self.caption(f"Exact, with {setup.describe('q', 'r')}.")
        self.show(job, types, cell.steady_states(types))


class SwitchingKernel(Experiment):
    """Switches the first kernel gene at random, and shows the mixture that results."""

    title, uses, columns, height = "A kernel that switches", ("q", "r"), 2, 190

    def build(self) -> Iterable[ipw.Widget]:
        self.up, self.down = (
            ipw.SelectionSlider(options=_CHANCES, value=chance) for chance in (0.3, 0.1)
        )
        for slider in (self.up, self.down):
            self.on_value(slider, self.follow)
        dials = [
            dial("1 → 2", "chance that it turns ON in a step", self.up),
            dial("2 → 1", "chance that it turns off", self.down),
        ]
        for each in dials:
            each.layout.flex = "0 1 320px"
        return ipw.HBox(dials), *super().build()

    @property
    def table(self) -> pd.DataFrame | None:
        """The time in each kernel state, and the weights of the mixture."""
        return self.found and self.found.weights

    def key(self) -> list[Any]:
        return [*super().key(), self.up.value, self.down.value]

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        gene, chances = setup.settings.r[0], dict(zip([(1, 2), (2, 1)], job.key[-2:], strict=True))
        found = tissue.dynamic_kernel(setup.network, chances, gene, setup.settings.q)
        time, weight = found.weights.time, found.weights.spectral
        self.caption(
            f"{gene} is off {time.c1:.1%} of the time and ON {time.c2:.1%}. The spectral weights "
            f"are {weight.c1:.1%} and {weight.c2:.1%}"
            ": they fall short if it is fast."
        )
        self.show(job, found, cell.dynamic_kernel(found))
