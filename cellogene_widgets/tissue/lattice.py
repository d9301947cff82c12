"""A tissue: a lattice of cells that share one network, and signal through its control kernel.

With spins s = 2x − 1, flipping kernel gene m in one cell costs

    ΔE = 2 s (J Σ neighbours' s + h₀ (2 f_m − 1) + h ψ_m),

where f is what the cell's network asks for at the start of the step. A step offers such flips to
cells in random order, gene after gene, and then sets the other genes to f, or to noise.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ..core.compute import checkpoint, require_memory, with_progress
from ..core.errors import unknown, whole_number
from ..model import Model
from ..model.states import Values, check_genes, check_values
from . import steps as compiled
from .cell_types import solved_types, without_c0
from .checks import MAX_STEPS, generator
from .network import MAX_GENES, free_genes, gather, noise_odds, pack, successors
from .program import Program
from .recording import Recording
from .settings import Settings
from .signals import resized, signal

_CHUNK = 1 << 20  # cell updates between checkpoints


class Tissue:
    """A square lattice of coupled Boolean networks, which starts with random genes.

    Parameters
    ----------
    network : Model
        Of any size. Beyond 20 free genes there are no distributions over states, so cell types
        can only be counted.
    psi : str, number, array, or mapping of gene to one of these, optional
        The external signal, −1, 0 or +1 in each cell, on every kernel gene or on those named.
        The patterns are "none", "on", "off", "halves", "stripes", "checks", "spot" and "ring".
    start : mapping of gene to 0/1, optional
        Genes that start with these values in every cell.
    seed : int
    **settings
        ``T``, ``h0``, ``J``, ``h``, ``q``, ``r``, ``side``, ``visits``, ``alpha`` and ``dt``.
        See `Settings`.

    Attributes
    ----------
    network : Model
    settings : Settings
    time : int
        The steps taken.
    """

    def __init__(
        self,
        network: Model,
        *,
        psi: Any = None,
        start: Values | None = None,
        seed: int = 0,
        **settings: Any,
    ) -> None:
        self.network, self._genes = network, free_genes(network)
        self._listed = len(self._genes) <= MAX_GENES
        self._program = None if self._listed else Program(network)
        self.settings = self._checked(Settings(), settings)
        self._start = check_values({} if start is None else start, self._genes)
        self._psi: dict[str, NDArray[np.int8]] = {}
        self.reset(seed)
        self.update(psi=psi)

    def reset(self, seed: int = 0) -> None:
        """Start again with random genes, keeping the settings and the signal."""
        self._rng, self.time, side = generator(seed), 0, self.settings.side
        self._generators = compiled.generators(self._rng)
        values = self._rng.integers(2, size=(len(self._genes), side**2), dtype=np.int8)
        for gene, value in self._start.items():
            values[self._genes.index(gene)] = value
        # States if they can be listed, and otherwise a row for each gene.
        self._lay_out(pack(values) if self._listed else values)

    def update(self, *, psi: Any = None, **changes: Any) -> None:
        """Change settings, or the signal ``psi``, keeping the cells. A new side stretches them."""
        old, new = self.settings, self._checked(self.settings, changes)
        given = (
            psi if isinstance(psi, Mapping) else {} if psi is None else dict.fromkeys(new.r, psi)
        )
        for gene in given.keys() - new.r:
            raise unknown("kernel gene", gene, new.r)
        signals = {gene: signal(each, new.side) for gene, each in given.items()}
        self.settings = new
        if new.side != old.side:
            square = self._cells.reshape(*self._cells.shape[:-1], old.side, old.side)
            self._lay_out(resized(square, new.side).reshape(*square.shape[:-2], -1))
            self._psi = {gene: resized(each, new.side) for gene, each in self._psi.items()}
        self._psi |= signals
        self._signals = np.array([each.ravel() for each in self.psi.values()])

    @property
    def psi(self) -> dict[str, NDArray[np.int8]]:
        """Kernel gene → a copy of its signal, side × side."""
        blank = np.zeros((self.settings.side,) * 2, np.int8)
        return {gene: self._psi.get(gene, blank).copy() for gene in self.settings.r}

    def expression(self, gene: str) -> NDArray[np.int8]:
        """Return a gene's value in each cell, side × side."""
        row = self._genes.index(check_genes([gene], self._genes)[0])
        values = self._cells >> row & 1 if self._listed else self._cells[row]
        return values.astype(np.int8).reshape(self.settings.side, -1)

    @property
    def types(self) -> NDArray[np.int32]:
        """Each cell's type w, from 1, by its kernel genes; side × side."""
        code = np.zeros((self.settings.side,) * 2, np.int32)
        for gene in self.settings.r:
            code = 2 * code + self.expression(gene)
        return code + 1

    def step(self, steps: int = 1) -> None:
        """Take some Monte Carlo steps."""
        steps = whole_number("The number of steps", steps, 0, MAX_STEPS)
        chunk = max(1, _CHUNK // self._cells.size)
        for done in with_progress(iter(range(0, steps, chunk)), -(-steps // chunk), "Steps"):
            self._advance(1, min(chunk, steps - done))

    def record(self, steps: int, every: int = 10) -> Recording:
        """Take some steps, and note the cells' states after every so many.

        Parameters
        ----------
        steps : int
        every : int
            Fewer steps than this give one sample, at the end.

        Returns
        -------
        Recording
        """
        steps = whole_number("The number of steps to sample", steps, 1, MAX_STEPS)
        every = min(steps, whole_number("The steps between samples", every, 1, MAX_STEPS))
        count, width = steps // every, 1 << len(self.settings.r)
        size = count * (36 * min(self._size, self.settings.side**2) + 32 * width)
        require_memory(size, "This recording", "Take fewer steps, or sample less often.")
        self.step(steps % every)
        times = self.time + every * np.arange(1, count + 1)
        parts = with_progress(self._samples(count, every), None, "Samples")
        rows, temperatures = zip(*parts, strict=True)
        return self._recording(times, sparse.vstack(rows, "csr"), np.concatenate(temperatures))

    def snapshot(self) -> Recording:
        """Return the cells as they are now, as a recording of one sample."""
        cells = self._cells if self._listed else (self.types.ravel() - 1).astype(np.uint32)
        return self._recording([self.time], self._tally(cells[None]), [self.settings.T])

    def __repr__(self) -> str:
        now = self.settings
        return (
            f"<Tissue of {self.network.name!r}: {now.side} × {now.side} cells, kernel "
            f"{', '.join(now.r)}, T = {now.T:g}, h0 = {now.h0:g}, step {self.time:,}>"
        )

    def _checked(self, settings: Settings, changes: dict[str, Any]) -> Settings:
        new = settings.changed(self.network, **changes)
        if new.dt:
            solved_types(self.network, new.r, new.q)  # the feedback reads their spectral weights
        size = new.side**2 * (48 + 3 * len(new.r) + len(self._genes) * (1 if self._listed else 12))
        require_memory(size, "This tissue", "Choose a smaller side.")
        return new

    def _lay_out(self, cells: NDArray[Any]) -> None:
        side = self.settings.side
        line = np.arange(side, dtype=np.uint32)
        self._cells, self._wanted = cells, np.empty(side**2, np.uint32)
        self._border, self._order = compiled.borders(side), (line[:, None] << 16 | line).ravel()

    @property
    def _size(self) -> int:
        """The number of values that a sample tells apart: states if listed, or else types."""
        return 1 << len(self._genes if self._listed else self.settings.r)

    def _tally(self, shots: NDArray[np.uint32]) -> sparse.csr_array:
        return sparse.csr_array(compiled.tally(shots, self._size), (len(shots), self._size))

    def _samples(self, count: int, every: int) -> Iterator[tuple[sparse.csr_array, Any]]:
        together = _CHUNK // (every * self._cells.size) if self._listed else 0
        for done in range(0, count, max(1, together)):
            if together:
                shots, temperatures = self._advance(min(together, count - done), every)
            else:
                self.step(every - 1)
                shots, temperatures = self._advance(1, 1)
            yield self._tally(shots), temperatures

    def _recording(self, times: Any, rows: sparse.csr_array, temperatures: Any) -> Recording:
        now, index = self.settings, pd.Index(times, name="step")
        bits = [self._genes.index(gene) for gene in now.r]
        columns = gather(rows.indices, bits) if self._listed else rows.indices
        counts = sparse.csr_array((rows.data, columns, rows.indptr), (len(index), 1 << len(bits)))
        return Recording(
            self.network,
            now,
            without_c0(counts.toarray(), index),
            pd.Series(temperatures, index, name="T"),
            self.types,
            rows if self._listed else None,
        )

    def _advance(self, count: int, every: int) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
        """Take ``every`` steps ``count`` times. Return the cells and T after each time."""
        checkpoint()
        now = self.settings
        shots, temperatures = np.empty((count, now.side**2), np.uint32), np.empty(count)
        rows = [self._genes.index(gene) for gene in now.r]

        def call(cells: Any, wanted: Any, tables: Any, bits: Any, steps: int) -> None:
            compiled.advance(
                *(cells, wanted, *tables, (1 << np.array(bits)).astype(np.uint32), self._signals),
                *(compiled.flip_energies(now.J, now.h0, now.h), now.J < 0, self._border),
                *(self._order, now.visits or now.side**2, self._generators),
                *(now.T, now.alpha, now.dt, steps, shots, temperatures),
            )

        if self._program is None:
            tables = _tables(self.network, now.q, now.r if now.dt else ())
            call(self._cells, self._wanted, tables, rows, every)
        else:
            for _ in range(every):
                genes = self._program.respond(self._cells)
                types, wanted = pack(self._cells[rows[::-1]]), pack(genes[rows[::-1]])
                call(types, wanted, _NO_TABLES, bits := range(len(rows))[::-1], 1)
                noisy = np.flatnonzero(self._rng.random(len(types)) >= (1 - now.q) ** len(genes))
                genes[:, noisy] = self._rng.random((len(genes), len(noisy))) < now.q
                genes[rows] = [types >> bit & 1 for bit in bits]
                self._cells = genes
        self.time += count * every
        self.settings = replace(now, T=max(float(temperatures[-1]), 1e-300))
        return shots, temperatures


_NO_TABLES = np.empty(0, np.int64), np.empty(0, np.uint64), np.empty(0, np.uint64)


@lru_cache(maxsize=4)
def _tables(network: Model, q: float, kernel: tuple[str, ...]) -> tuple[NDArray[Any], ...]:
    """Return the tables of the gene update, with each state's weight in M if given a kernel."""
    table, n = successors(network).astype(np.int64), len(network.free)
    if kernel:
        types = solved_types(network, kernel, q)
        weights = types.dual * (2 * (types.of_state >> len(kernel) - 1) - 1)
        table += np.rint((weights / compiled.WEIGHT_UNIT - table) / 2**n).astype(np.int64) << n
    odds = compiled.gap_odds((1 - q) ** n), noise_odds(n, q)
    return table, *map(compiled.alias_table, odds)
