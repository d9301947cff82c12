"""What the plots of a plan show: a time course, a path's profile, and the disconnectivity tree."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..planner import Tree
from .labels import percent
from .palette import INK
from .screens import gain_colours
from .sketch import GREY, Area, Axis, Dot, Line, Sketch, Text, axis, number, xy

MAX_LEAVES = 40
_MAX_TIMES = 400
_MAX_LEVEL_LABELS = 8


def time_course(table: pd.DataFrame, colours: Mapping[str, str]) -> Sketch:
    """Stack the cell types against time, under the names of the stages."""
    stages, last = table.attrs.get("stages", []), int(table.index[-1])
    turns = [min(end + after, last) for _, end in stages for after in (0, 1)]
    times = np.union1d(np.linspace(0, last, _MAX_TIMES).round(), turns).astype(int)
    shown = table.loc[table.index.isin(times), table.max() >= 0.0005]
    tops = shown.cumsum(axis=1)
    what = "Committed to (exact)" if table.attrs.get("readout") == "fate" else "Cells (exact)"
    sketch = Sketch(
        axis(0, last, "Step", whole=True),
        Axis(0, 1.1, what, tuple((share / 4, f"{25 * share}%") for share in range(5))),
        legend={
            name + f" {percent(shown[name].iloc[-1])}": colours[name] for name in shown.columns
        },
    )
    for name in shown.columns:
        upper, lower = xy(shown.index, tops[name]), xy(shown.index, tops[name] - shown[name])
        sketch.areas.append(Area([np.concatenate([lower, upper[::-1]])], colours[name]))
        sketch.lines.append(Line(upper, "#ffffff", 0.6))
    first = 0
    for name, end in stages:
        room = max(3, int(90 * (end - first) / last))
        text = name if len(name) <= room else name[: room - 1] + "…"
        sketch.texts.append(Text((first + end) / 2, 1.05, text))
        sketch.lines += [Line(xy(end, [0, 1.1]), INK, 1, True)] * (end < last)
        first = end
    return sketch


def profile(path: pd.DataFrame, colours: Mapping[str, str]) -> Sketch:
    """Draw the energy along a path, with the gene that flips at each step."""
    energy, last = path.energy.to_numpy(), len(path) - 1
    sketch = Sketch(
        Axis(-0.6, last + 0.6),
        axis(energy.min(), max(energy.max(), energy.min() + 1), "Energy", (0.7, 0.12), whole=True),
        lines=[
            Line(xy([-0.6, last + 0.6], energy.max()), GREY, 1, True),
            Line(xy(path.index, energy)),
        ],
        note=f"Barrier {energy.max() - energy[0]}, in {last} step{'s' * (last != 1)}",
    )
    sketch.note += f"; probability {np.nanprod(path.probability):.2g}"
    sketch.note += ". Sampled: the best direct path found" * (not path.attrs.get("exact", True))
    floor, before = energy.min() - 0.22 * max(np.ptp(energy), 1), None
    for step, row in enumerate(row for _, row in path.iterrows()):
        name = row["attractor"] if isinstance(row["attractor"], str) else None
        hint = f"Energy {number(row['energy'])}"
        if step:
            flip = f"{row['gene']} {'ON' if row['value'] else 'OFF'}"
            hint = f"{flip}: probability {percent(row['probability'])}. {hint}"
            sketch.lines.insert(0, Line(xy(step, [floor, row["energy"]]), "#dde1e6", 1))
            sketch.texts.append(Text(step, floor, flip, (2, -5), "right", 40 if last < 20 else 90))
        colour = colours[name] if name else "#ffffff"
        sketch.dots.append(Dot(step, row["energy"], colour, 6 if name else 3.5, hint))
        if name and name != before:
            sketch.texts.append(Text(step, row["energy"], name, (0, -14)))
        before = name
    return sketch


def pruned(tree: Tree, first: list[str], most: int = MAX_LEAVES) -> Tree:
    """Keep the attractors that are asked for ``first``, and then the deepest."""
    deepest = [tree.names[at] for at in np.argsort(tree.energies, kind="stable")[:most]]
    present = set(tree.names)
    return tree.only(list(dict.fromkeys([*(n for n in first if n in present), *deepest]))[:most])


def disconnectivity(tree: Tree, colours: Mapping[str, str]) -> Sketch:
    """Hang each attractor from the energy at which it joins others. Coloured ones are named."""
    tree = pruned(tree, list(colours))
    count, joined = len(tree.names), tree.saddles[np.isfinite(tree.saddles)]
    top, level = max([tree.energies.max(), *joined]) + 1, count <= _MAX_LEVEL_LABELS
    notes = [f"{count} of {tree.total:,} attractors" + " found" * (not tree.exact)] * (
        count < tree.total
    )
    notes += ["Sampled: barriers are upper bounds"] * (not tree.exact)
    sketch = Sketch(
        Axis(-0.7, count - 0.3),
        axis(tree.energies.min(), top, "Energy", (0.14 if level else 0.45, 0), whole=True),
        note=". ".join(notes),
    )

    def hang(first: int, last: int, above: float) -> float:
        """Draw the branch of some neighbouring attractors, and return where it is."""
        if first == last:
            colour = colours.get(tree.names[first], GREY)
            sketch.lines.append(
                Line(xy(first, [tree.energies[first], min(above, top)]), colour, 2.5)
            )
            return first
        saddle = tree.saddles[first:last].max()
        cuts = [at for at in range(first, last) if tree.saddles[at] == saddle]
        spans = zip([first, *(at + 1 for at in cuts)], [*cuts, last], strict=True)
        places = [hang(a, b, saddle) for a, b in spans]
        middle = (places[0] + places[-1]) / 2
        if np.isfinite(saddle):
            sketch.lines.append(Line(xy([places[0], places[-1]], saddle), INK, 1.5, not tree.exact))
            sketch.lines.append(Line(xy(middle, [saddle, min(above, top)])))
        return middle

    hang(0, count - 1, top)
    for at, (name, energy) in enumerate(zip(tree.names, tree.energies, strict=True)):
        hint = f"{name}: energy {number(energy)}"
        sketch.dots.append(Dot(at, energy, colours.get(name, GREY), 5 if level else 3.5, hint))
        if level:
            sketch.texts.append(Text(at, energy, name, (0, -14)))
        elif name in colours:
            sketch.texts.append(Text(at, energy, name, (0, -8), "right", 90))
    return sketch


def barrier_cells(table: pd.DataFrame) -> np.ndarray:
    """Return the (text, colour) of each barrier: darker for a higher one."""
    heights = table.to_numpy()
    highest, cells = heights[np.isfinite(heights)].max(initial=1), np.empty(heights.shape, object)
    for at, height in np.ndenumerate(heights):
        fill = gain_colours(np.array([-height]), 1.6 * highest)[0] if height < np.inf else "#c3c8ce"
        cells[at] = ("" if at[0] == at[1] else "∞" if height == np.inf else number(height), fill)
    return cells
