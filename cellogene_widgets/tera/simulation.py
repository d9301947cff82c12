"""A made-up time course with known answers. Only the motifs are real: they are JASPAR's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.errors import whole_number
from .downstream.screen import score_screen
from .motifs.library import GC, Motifs, base_frequencies, draw_sites, spell
from .notes import noting
from .readers.motifs import jaspar
from .readers.sequences import region_sequences
from .regions import make_regions, union
from .signal.enrichment import differential, enrichment
from .signal.footprinting import footprints
from .signal.marks import Mark, from_methylation
from .signal.samples import stage_means, stages_of
from .signal.tracks import Fragments
from .statistics import generator
from .study import Study

STAGES = ["Stem", "Early", "Mid", "Late", "Mature"]
_COURSES = {  # the stages at which each planted motif is active, and its factor expressed
    "POU5F1::SOX2": "10000",
    "KLF4": "11000",
    "OTX2": "01100",
    "PAX6": "01110",
    "NR2F2": "00100",
    "RFX4": "00111",
    "NFIA": "00011",
    "NEUROD1": "00001",
}
_STEADY = ["CTCF", "YY1", "REST"]  # always expressed and always needed: with PAX6, the core
_PRIMED = "NEUROD1"  # its sites gain H3K4me1 and lose methylation one stage early
_PAIRS = [
    ("PAX6", "OTX2"),
    ("CTCF", "NR2F2"),
    ("YY1", "NFIA"),
    ("REST", "RFX4"),
    ("YY1", "OTX2"),
    ("CTCF", "NFIA"),
]
_REGULATORS = {
    "POU5F1::SOX2": ["POU5F1::SOX2", "KLF4", "PAX6"],
    "KLF4": ["POU5F1::SOX2", "RFX4"],
    "OTX2": ["PAX6", "NFIA"],
    "PAX6": ["OTX2", "POU5F1::SOX2"],
    "NR2F2": ["OTX2", "KLF4"],
    "RFX4": ["KLF4", "NFIA"],
    "NFIA": ["RFX4", "OTX2"],
    "NEUROD1": ["NFIA", "PAX6"],
}
_EDGES = [(source, target) for target, sources in _REGULATORS.items() for source in sources]
_CHROM, _GENE, _PER_GENE, _SPACING, _WIDTH = "chrS", 20_000, 8, 2000, 200
_DECOYS, _TRACKED, _DIP = 53, 30, 40


@dataclass(frozen=True, eq=False)
class Truth:
    """What `simulate` planted.

    Attributes
    ----------
    activity : DataFrame
        Motif × stage: 1 where a planted motif is active.
    sites : DataFrame
        Region × motif: whether it was planted there.
    edges : list of (source, target)
        Genes whose regions were given a factor's sites.
    footprints : DataFrame
    methylation : DataFrame
        Region × stage levels.
    genome : dict of chromosome to sequence
    calls : dict of stage to methylation calls
    hairpins, rna : DataFrame
        The counts of the screen, and of expression.
    call : str
        The Python that makes this study again.
    """

    activity: pd.DataFrame
    sites: pd.DataFrame
    edges: list[tuple[str, str]]
    footprints: pd.DataFrame
    methylation: pd.DataFrame
    genome: dict[str, str]
    calls: dict[str, pd.DataFrame]
    hairpins: pd.DataFrame
    rna: pd.DataFrame
    call: str


def simulate(seed: int = 0, genes: int = 300, effect: float = 1) -> Study:
    """Make up a study of five stages, with eight motifs that drive it among 64.

    It has H3K27ac, H3K4me1, methylation, reads at 30 peaks, expression, a screen, gene sets, SNPs
    and ChIP peaks. The factors' names are real, and nothing that they do here is.

    Parameters
    ----------
    genes : int
        Each has eight regions.
    effect : float
        Scales what the motifs do to the marks. With 0 they do nothing.

    Returns
    -------
    Study
        Its ``truth`` says what was planted.

    Examples
    --------
    >>> cg.tera.simulate(genes=100)
    <Study 'Simulation': H3K27ac, H3K4me1, DNAme>
    """
    random = generator(seed)
    motifs = _library()
    activity = pd.DataFrame(
        [list(map(int, each)) for each in _COURSES.values()], list(_COURSES), STAGES
    )
    factors = {name: motifs.factors[name][0] for name in motifs}
    named = list(dict.fromkeys(factors.values()))
    count = whole_number("The number of genes", genes, 100, 20_000)
    names = pd.Index([*named, *(f"GENE{at}" for at in range(len(named), count))], name="gene")
    starts = np.arange(count) * _GENE + _GENE // 2
    tss = make_regions(_CHROM, starts, starts + 1, strand="+").set_axis(names)
    offsets = (np.arange(_PER_GENE) - (_PER_GENE - 1) / 2) * _SPACING * 1.1
    middles = (starts[:, None] + offsets).ravel().astype(int)
    regions = make_regions(_CHROM, middles - _WIDTH // 2, middles + _WIDTH // 2)
    owners = names.repeat(_PER_GENE)

    sites, drivers = _sites(regions.index, owners, factors, random)
    genome = {_CHROM: _genome(count * _GENE, regions, sites, motifs, random)}
    sequences = region_sequences(genome, regions)
    primed = activity.copy()
    primed.loc[_PRIMED] = [0, 0, 0, 1, 1]
    drive, early = (effect * drivers @ each for each in (activity, primed))
    marks = {
        "H3K27ac": _histone("H3K27ac", drive, regions, random),
        "H3K4me1": _histone("H3K4me1", 0.7 * early, regions, random),
    }
    for mark in marks.values():
        mark.sequences = sequences
    dips = _add_tracks(marks["H3K27ac"], drive, regions, random)
    levels = 0.85 - 0.7 * early.clip(0, 1).mul(random.random(len(regions)) < 0.7, axis=0)
    calls = {stage: _calls(regions, levels[stage], random) for stage in STAGES}
    with noting([]):
        marks["DNAme"] = methylated = from_methylation(calls)
        if methylated.regions is not None:
            methylated.sequences = region_sequences(genome, methylated.regions)
        rna = _rna(drive.groupby(owners, sort=False).mean(), activity.rename(factors), random)
        hairpins = _hairpins(named, activity.rename(factors), random)
        screen = score_screen(hairpins)
    targets = {name: list(owners[sites[name]].unique()) for name in _COURSES}
    edges = [(factors[source], factors[target]) for source, target in _EDGES]
    controls = regions.assign(start=regions.start + 1000, end=regions.end + 1000)
    call = f"cg.tera.simulate(seed={seed}, genes={count}, effect={effect})"
    return Study(
        marks,
        motifs,
        expression=stage_means(rna / rna.sum() * 2e4, stages_of(rna.columns, None)),
        changes=differential(rna),
        tss=tss,
        screen=screen,
        gene_sets={f"Planted targets of {factors[name]}": each for name, each in targets.items()},
        snps=_snps(regions, count * _GENE, random),
        controls=make_regions(_CHROM, controls.start, controls.end),
        chip={
            factors[name]: regions[sites[name] ^ (random.random(len(sites)) < 0.01)]
            for name in list(_COURSES)[2:6]
        },
        name="Simulation",
        provenance=f"Made-up data (seed {seed}), with 8 of 64 JASPAR motifs planted. "
        "Only the motifs and their names are real.",
        truth=Truth(activity, sites, edges, dips, levels, genome, calls, hairpins, rna, call),
        seed=seed,
    )


def _library() -> Motifs:
    every, planted = jaspar(clustered=False), [*_COURSES, *_STEADY]
    families = {name[:3] for name in planted} | {"SOX"}
    others = [name for name in jaspar() if name.isalnum() and name[:3] not in families]
    return every.select([*planted, *others[:: len(others) // _DECOYS][:_DECOYS]])


def _sites(
    index: pd.Index, owners: pd.Index, factors: dict[str, str], random: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return where each motif is planted, and which motifs' courses each region follows."""
    planted = [*_COURSES, *_STEADY]
    # A factor's sites crowd near its own targets.
    chosen = random.random((len(index) // _PER_GENE, len(planted))) < 0.06
    chance = np.where(chosen.repeat(_PER_GENE, axis=0), 0.45, 0.008)
    sites = pd.DataFrame(random.random(chance.shape) < chance, index, planted)
    for core, partner in _PAIRS:
        sites[core] |= sites[partner] & (random.random(len(index)) < 0.3)
    sites.loc[owners.isin([factors[name] for name in _COURSES])] = False
    drivers = sites[list(_COURSES)].astype(float)
    for source, target in _EDGES:
        own = index[owners == factors[target]]
        sites.loc[own[random.permutation(_PER_GENE)[:4]], source] = True
        drivers.loc[own, target] = 1  # a factor's regions follow the factor, whoever binds them
    return sites, drivers


def _genome(
    size: int,
    regions: pd.DataFrame,
    sites: pd.DataFrame,
    motifs: Motifs,
    random: np.random.Generator,
) -> str:
    # A random byte picks each base from a table, which is quicker than drawing with weights.
    table = np.searchsorted(base_frequencies(GC).cumsum()[:3], np.arange(256) / 256)
    bases = table.astype(np.uint8)[random.integers(256, size=size, dtype=np.uint8)]
    slots = random.random((len(regions), _WIDTH // 20)).argsort(axis=1)
    used = 2 * (sites.to_numpy().cumsum(axis=1) - 1)
    for column, name in enumerate(sites.columns):
        rows, counts = np.flatnonzero(sites[name]), motifs[name]
        for copy in range(2):
            slot = slots[rows, (used[rows, column] + copy) % slots.shape[1]]
            at = regions.start.to_numpy()[rows] + 20 * slot
            bases[at[:, None] + np.arange(len(counts))] = draw_sites(counts, len(rows), random)
    return spell(bases)


def _noisy(
    means: pd.DataFrame, label: str, replicates: int, spread: float, random: np.random.Generator
) -> pd.DataFrame:
    """Return negative binomial counts for replicates of each column."""
    names = [label.format(stage, at + 1) for stage in means for at in range(replicates)]
    rates = means.to_numpy().repeat(replicates, axis=1) * random.uniform(0.8, 1.2, len(names))
    return pd.DataFrame(
        random.poisson(rates * random.gamma(1 / spread, spread, rates.shape)), means.index, names
    )


def _histone(
    name: str, drive: pd.DataFrame, regions: pd.DataFrame, random: np.random.Generator
) -> Mark:
    level = (
        1.4 * drive + random.normal(6, 0.8, (len(drive), 1)) + random.normal(0, 0.35, drive.shape)
    )
    counts = _noisy(2**level, name + "_{}_rep{}", 2, 0.02, random)
    return Mark(
        enrichment(counts, regions), regions, counts=counts, stages=stages_of(counts.columns, None)
    )


def _add_tracks(
    mark: Mark, drive: pd.DataFrame, regions: pd.DataFrame, random: np.random.Generator
) -> pd.DataFrame:
    """Give reads to some driven regions, with dips where factors are active. Return those."""
    order = np.argsort(-drive.std(axis=1).to_numpy(), kind="stable")
    rows = order[: 8 * _TRACKED : 8]
    middles = (regions.start.to_numpy() + _WIDTH // 2)[rows]
    for stage in STAGES:
        active = drive[stage].to_numpy()[rows] > 0
        peak = np.arange(len(rows)).repeat(random.poisson(np.where(active, 1600, 500)))
        offset = random.normal(0, 330, len(peak)).astype(int)
        displaced = active[peak] & (abs(offset) < 73 + _DIP) & (random.random(len(peak)) < 0.85)
        at = (middles[peak] + offset)[~displaced]
        fragments = pd.DataFrame({"chrom": _CHROM, "start": at - 73, "end": at + 74})
        mark.tracks[stage] = Fragments(fragments, name=f"H3K27ac at {stage}")
    mark.peaks = make_regions(_CHROM, middles - 500, middles + 500, summit=middles)
    mark.footprints = union(*(footprints(each, mark.peaks) for each in mark.tracks.values()))
    return make_regions(
        _CHROM, middles - _DIP, middles + _DIP, **{s: drive[s].to_numpy()[rows] > 0 for s in STAGES}
    )


def _calls(regions: pd.DataFrame, level: pd.Series, random: np.random.Generator) -> pd.DataFrame:
    at = (regions.start.to_numpy()[:, None] + np.linspace(0, _WIDTH - 1, 6).astype(int)).ravel()
    total = random.poisson(30, len(at)) + 1
    methylated = random.binomial(total, level.to_numpy().repeat(6))
    return pd.DataFrame(
        {"chrom": _CHROM, "start": at, "end": at + 1, "methylated": methylated, "total": total}
    )


def _rna(drive: pd.DataFrame, factors: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    level = 4 * drive + random.normal(8, 1, (len(drive), 1))
    level.loc[factors.index] = 2.5 + 8 * factors
    level.loc[_STEADY] = 10
    return _noisy(2**level, "RNA_{}_rep{}", 3, 0.01, random)


def _hairpins(genes: list[str], factors: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    index = pd.MultiIndex.from_tuples(
        [(g, f"{g}-{at}") for g in genes for at in range(1, 6)], names=["gene", "hairpin"]
    )
    needed = factors.reindex(genes, fill_value=0)[STAGES[1:4]]
    needed.loc[_STEADY] = 1
    loss = needed.to_numpy().repeat(5, axis=0) * random.uniform(0.2, 2, (len(index), 1))
    start: NDArray[np.float64] = 2 ** random.normal(11, 1, (len(index), 1))
    populations = {"24h": 0 * loss, "plus": loss, "minus": 0.2 * loss}
    means = {
        f"{stage}_{name}": start[:, 0] * 2 ** -each[:, at]
        for at, stage in enumerate(needed)
        for name, each in populations.items()
    }
    return _noisy(pd.DataFrame(means, index), "{}_{}", 3, 0.02, random)


def _snps(regions: pd.DataFrame, size: int, random: np.random.Generator) -> pd.DataFrame:
    """Return ten traits' SNPs. Only the first trait's favour the regions."""
    at = random.integers(size, size=(10, 400))
    at[0, :30] = random.choice(regions.start, 30) + random.integers(_WIDTH, size=30)
    traits = np.repeat(["Planted trait", *(f"Random trait {k}" for k in range(1, 10))], at.shape[1])
    return make_regions(_CHROM, at.ravel(), at.ravel() + 1, trait=traits)
