"""How long it takes: the expected number of steps until a cell first reaches a target."""

from collections.abc import Iterable

import numpy as np

from ..core.errors import InputError
from ..landscape import State
from ..model import Model
from ..model.states import Values
from .culture import name_of
from .holding import UNRECOGNISED, label_of, recognise, unconverted
from .outcomes import columns_for
from .paths import require_reachable
from .protocols import Protocol, Stage


def expected_steps(
    model: Model,
    start: State,
    target: State,
    stages: Iterable[Stage] | Stage | None = None,
    beta: float | None = None,
    *,
    fixed: Values | None = None,
    locked: Iterable[str] = (),
) -> float:
    """Compute the mean number of steps until a cell first enters the target's attractor, to 0.01%.

    Cells never stop, and a stay counts as a step. The mean can be dominated by a few cells that
    get stuck for long, so look at the `time_course` too.

    Parameters
    ----------
    model, start, target, fixed, locked
        As for `screen`. While genes are held, the target is recognised by the others, unless
        they then make it one with the start.
    stages : list of Stage, optional
        The last one goes on until every cell has arrived, and the target must be an attractor in
        its medium.
    beta : float, optional
        In place of ``stages``, for the unperturbed cell. By default `Model.default_beta`.

    Returns
    -------
    float

    Raises
    ------
    ConvergenceError
        If cells can get stuck for about a billion steps or more.
    """
    if stages is None:
        stages = Stage(1, beta=beta)
    elif beta is not None:
        raise InputError("Each stage has its own noise, as in Stage(20, beta=2). Leave out beta=.")
    protocol = Protocol(model, start, stages, fixed, locked)
    culture, last = protocol.culture, protocol.lands[-1]
    found = last.attractors
    labels = columns_for(last, [culture.targets(target, last)], 1)[found.owners]
    cells, steps = culture.starts(), 0.0
    others = [last.states(each) for each in culture.other_types(target)]
    cells[found.states[labels == 0]] = 0
    for number, (stage, land, drift) in enumerate(protocol, 1):
        ranks = recognise(land, found.states, labels, stage.perturbation)
        arrived = (ranks != UNRECOGNISED) & (label_of(ranks) == 0)
        ends = np.flatnonzero(arrived & ~unconverted(land, others, stage.perturbation))
        cells = drift.set_genes(cells)
        cells[ends] = 0
        if not cells.any():
            break
        name = name_of(target, "the target")
        if number < len(protocol.stages):
            steps += cells.sum()
            for now in drift.steps(cells, stage.steps):
                now[drift.place[ends]] = 0
                steps += now.sum()
            cells = now[drift.place]
            steps -= cells.sum()  # the next stage counts these
        elif not ends.size:
            raise InputError(
                f"With the last stage's genes held, {name} cannot be told from another attractor. "
                "End with a stage that releases them."
            )
        else:
            require_reachable(land, np.flatnonzero(cells), ends, drift.walk, name, by_all=True)
            steps += drift.waiting(ends, cells)
    return float(steps)
