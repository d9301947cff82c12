"""Everything that follows from a study, for one choice of mark, components and FDR."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ..core.errors import InputError, listing
from .activity.covariates import Covariates, gc_of
from .activity.scores import Activities, Ranking, combine
from .checks import note
from .downstream import cobinding, dynamics, genesets, validation
from .downstream.bridging import Bridge, bridge
from .downstream.shrna import Screen, score_screen
from .motifs.gev import binding
from .motifs.library import assign_factors, factors_of, motif_in, relative_entropy
from .signal.enrichment import differential
from .signal.expression import FDR, Groups, cluster_expression
from .signal.marks import METHYLATION, Mark
from .study import Missing, Study, needed

ALL = "All marks"
_PRIMING = ("H3K4me1", *METHYLATION)
_REPRESSIVE = ("H3K27me3", "H3K9me3")
_MOST_CLUSTERED = 3000


@dataclass(frozen=True, eq=False)
class Analysis:
    """The analyses of a `Study`. One that lacks its data raises `InputError`, naming them.

    Parameters
    ----------
    study : Study
    mark : str, optional
        By default the first that can be fitted. "All marks" ranks by their combination, and uses
        the first mark's regions.
    components : int, optional
        By default by cross-validation.
    fdr : float
    gc : bool
        Whether to correct for GC content, if the sequences are known.
    motif : str, optional
        The one that is looked at closely, or a factor of it. By default the strongest.
    center, test
        As for `activities`.
    """

    study: Study
    mark: str | None = None
    components: int | None = None
    fdr: float = 0.05
    gc: bool = True
    motif: str | None = None
    center: bool = True
    test: str = "motif"

    def __post_init__(self) -> None:
        if not isinstance(self.study, Study):
            raise InputError('Give a study, such as cg.tera.read_study("samples.csv") returns.')

    def _fit(self, mark: str) -> Activities:
        return self.study.activities(mark, self.gc, self.center, self.test)

    @property
    def main(self) -> str:
        """The mark whose regions are used."""
        if self.mark not in (None, ALL):
            return str(self.mark)
        return needed(
            next(iter([*self.study.fitted_marks, *self.study.marks]), None),
            "counts or reads of a mark",
        )

    @property
    def data(self) -> Mark:
        """That mark's data."""
        return self.study.mark(self.main)

    @cached_property
    def activities(self) -> Activities:
        """That mark's activities."""
        return self.study.activities(self.main, self.gc, self.center, self.test, self.components)

    @cached_property
    def ranking(self) -> Ranking:
        """The activities, or their combination over the marks."""
        if self.mark != ALL:
            return self.activities
        marks = {name: self._fit(name) for name in self.study.fitted_marks}
        return combine(marks | {self.main: self.activities}, [m for m in marks if m in _REPRESSIVE])

    @cached_property
    def chosen(self) -> str:
        """The motif that is looked at closely."""
        strength = self.ranking.scores.abs().max(axis=1)
        if self.motif is not None:
            name = self.motif
            if name not in self.study.motifs:
                name = motif_in(self.activities.binding, name)
            if name in strength.index:
                return name
            note(f"The motif {name} was not fitted, so the strongest is shown.")
        return str(strength.idxmax())

    @property
    def meaning(self) -> str:
        """What a positive score says of a motif, in words."""
        if self.mark == ALL:
            change, level = "become more active", "are more active"
        elif self.main in METHYLATION:
            change, level = "lose methylation", "are less methylated"
        else:
            change, level = "gain the mark", "have more of the mark"
        if self.study.time_course:
            return f"its sites {change}"
        return f"its sites {level} than in the other groups"

    @property
    def about_signal(self) -> str:
        """What a reader must know of the signal, if its name does not say it."""
        unmethylated = self.mark != ALL and self.main in METHYLATION
        return "The signal is the share of reads that are unmethylated." if unmethylated else ""

    @property
    def gc_share(self) -> float:
        """The share of the signal's changes that GC content alone explains."""
        signal = self.activities.signal
        gc = needed(gc_of(self.activities.binding), "the regions' sequences")
        changes = signal.sub(signal.mean(axis=1), axis=0).to_numpy()
        explained = Covariates(gc.to_frame()).explained(changes)
        return float(explained.var(axis=0).sum() / max(changes.var(axis=0).sum(), 1e-300))

    def _need_time_course(self) -> None:
        needed(self.study.time_course or None, "a time course, and these are groups")

    @property
    def screen(self) -> Screen:
        """The study's screen."""
        return needed(self.study.screen, "an shRNA screen")

    @property
    def _expression(self) -> pd.DataFrame:
        return needed(self.study.expression, "an expression table")

    @property
    def _changes(self) -> pd.DataFrame:
        return needed(self.study.changes, "differential expression, or replicated RNA counts")

    def _lengths(self, mark: Mark) -> pd.Series | None:
        return None if mark.sequences is None else mark.sequences.str.len()

    @property
    def _matching(self) -> dict[str, Any]:
        alike = self.study.lookalikes if self.data.binding is None else None
        return {"lengths": self._lengths(self.data), "alike": alike}

    def overall(self) -> pd.DataFrame:
        """Return the scores of the change from the first stage to the last, losses first."""
        self._need_time_course()
        return self.activities.between(*self.activities.etfa.columns[[0, -1]]).to_frame()

    def factors(self) -> pd.DataFrame:
        """Return the expressed factors' scores (Fig. 2b)."""
        return self.ranking.by_factor(self._expression, self.study.motifs, fdr=self.fdr)

    def library(self) -> pd.DataFrame:
        """Return each motif's factors, the one that it is assigned, and its information."""
        study, etfa = self.study, self.activities.etfa
        hits = list(
            study.screen.scores.index[study.screen.scores.any(axis=1)] if study.screen else ()
        )
        members = {
            name: " ".join(genes) for name, genes in factors_of(etfa.index, study.motifs).items()
        }
        table = assign_factors(etfa, study.expression, study.motifs, hits).to_frame()
        return table.assign(factors=pd.Series(members), bits=relative_entropy(study.motifs))

    def partners(self) -> pd.DataFrame:
        """Return the co-binding of the chosen motif, in all regions."""
        return cobinding.co_binding(self.activities.binding, self.chosen, **self._matching)

    def core(self) -> pd.Series:
        """Return the core factors."""
        self._need_time_course()
        return cobinding.core_factors(self._expression, self._changes, self.screen.scores)

    def core_network(self) -> pd.DataFrame:
        """Return the core factors' partners at each stage (Fig. 4a)."""
        core, fitted = self.core().index, self.activities.binding
        return cobinding.core_network(
            core, fitted, self.data.dynamic, self.screen.scores, self.study.motifs, **self._matching
        )

    def priming(self) -> pd.DataFrame:
        """Return the candidates for priming, by H3K4me1 and by demethylation (Fig. 5a)."""
        self._need_time_course()
        study, found = self.study, {}
        for name in (each for each in study.fitted_marks if each in _PRIMING):
            mark = study.mark(name)
            found[name] = cobinding.priming(
                self._fit(name),
                self._expression,
                self._changes,
                study.genes(name),
                mark.dynamic,
                study.motifs,
                fdr=self.fdr,
                lengths=self._lengths(mark),
            )
        return pd.concat(needed(found or None, "H3K4me1 or DNA methylation"), names=["mark"])

    def modules(self) -> Groups:
        """Return the modules of regions."""
        return dynamics.modules(self.activities)

    def patterns(self) -> Groups:
        """Return the patterns of the chosen motif's sites, in the marks that share its regions."""
        study, fitted = self.study, self.activities
        signals = {self.main: fitted.signal} | {
            name: mark.signal.loc[fitted.signal.index]
            for name, mark in study.marks.items()
            if mark.signal is not None and fitted.signal.index.isin(mark.signal.index).all()
        }
        genes = (
            study.genes(self.main)
            if study.tss is not None and self.data.regions is not None
            else None
        )
        return dynamics.site_patterns(
            signals,
            fitted.binding,
            self.chosen,
            genes=genes,
            expression=study.expression,
            seed=study.seed,
        )

    def target_enrichment(self) -> pd.DataFrame:
        """Return the gene sets that are enriched near the chosen motif's sites."""
        fitted = self.activities.binding
        return self._enriched(fitted.index[fitted[self.chosen] > 0])

    def module_enrichment(self) -> pd.DataFrame:
        """Return the gene sets that are enriched near each module."""
        members = self.modules().members
        found = {name: self._enriched(each.index) for name, each in members.groupby(members)}
        return pd.concat(found, names=["module"]).sort_values("binomial_q", kind="stable")

    def _enriched(self, chosen: pd.Index) -> pd.DataFrame:
        sets, regions = (
            needed(self.study.gene_sets, "gene sets (GMT)"),
            self.study.regions(self.main),
        )
        tss = needed(self.study.tss, "an annotation (GTF)")
        background = regions.loc[self.activities.binding.index]
        return genesets.region_enrichment(regions.loc[chosen], tss, sets, background)

    def set_activity(self) -> pd.DataFrame:
        """Return the activity of each gene set."""
        return genesets.gene_set_activity(
            self._expression, needed(self.study.gene_sets, "gene sets (GMT)")
        )

    def clusters(self) -> Groups:
        """Return clusters of the differentially expressed genes, at most the 3,000 clearest."""
        level = self._expression[self._expression.max(axis=1) >= 1]
        genes = self._changes.query(f"q <= {FDR}").sort_values("q", kind="stable").index.unique()
        genes = genes[genes.isin(level.index)]
        if len(genes) > _MOST_CLUSTERED:
            note(
                f"Of {len(genes):,} changing genes, the {_MOST_CLUSTERED:,} clearest are clustered."
            )
        if len(genes) < 3:
            raise Missing("This needs differentially expressed genes, and there are too few.")
        return cluster_expression(
            level.loc[genes[:_MOST_CLUSTERED]], range(2 if len(genes) < 1000 else 10, 21)
        )

    def traits(self) -> pd.DataFrame:
        """Return the enrichment of traits' SNPs in what was scanned: footprints or regions."""
        snps, controls = (
            needed(self.study.snps, "a table of SNPs"),
            needed(self.study.controls, "control regions"),
        )
        whole = self.data.footprints is None or not self.data.in_footprints
        own = self.study.regions(self.main) if whole else needed(self.data.footprints, "footprints")
        return genesets.gwas_enrichment(own, snps, controls)

    def chip_validation(self) -> validation.ChipValidation:
        """Return the agreement of predicted sites with ChIP peaks."""
        study, peaks = self.study, needed(self.study.chip, "ChIP peaks of a factor")
        scores, wanted = self.data.binding, {factor.upper() for factor in peaks}
        if scores is None:
            names = [
                name
                for name, genes in factors_of(study.motifs, study.motifs).items()
                if wanted & set(genes)
            ]
            if not names:
                raise InputError(
                    f"No motif belongs to {listing(peaks)}, whose ChIP peaks are given."
                )
            sequences = needed(self.data.sequences, "the regions' sequences")
            scores = binding(sequences, study.motifs.select(names), 1, seed=study.seed)
        return validation.validate_with_chip(scores, study.regions(self.main), peaks, study.motifs)

    def printed_screen(self) -> pd.DataFrame:
        """Return the screen's scores by the paper's printed recipe."""
        return score_screen(
            needed(self.screen.counts, "a screen's counts"), recipe="printed"
        ).scores

    def screen_validation(self, top: int = 20) -> pd.DataFrame:
        """Return the share of the top motifs that the screen bears out (Fig. 3d)."""
        self._need_time_course()
        study = self.study
        return validation.validate_with_screen(
            self.ranking, self.screen.scores, study.changes, study.motifs, top
        )

    def differential(self) -> pd.DataFrame:
        """Return the regions that differ between the stages or groups, at the FDR."""
        needed(self.data.replicated or None, "raw counts with replicates, at two stages or more")
        if self.study.time_course:
            tests = self.data.differential
        else:
            tests = differential(
                needed(self.data.counts, "counts"), self.data.stages, time_course=False
            )
        return tests[tests.q <= self.fdr].sort_values("p", kind="stable")

    def methylated_regions(self) -> pd.DataFrame:
        """Return the differentially methylated regions."""
        return needed(self.study.marks.get("DNAme", Mark()).changes, "methylation calls")

    def bridge(self, factors: Any = 8, **options: Any) -> Bridge:
        """Return the hypothetical network of the top factors. Options are those of `bridge`."""
        study, tss = (
            self.study,
            needed(self.study.tss, "an annotation (GTF), to tell which gene a region regulates"),
        )
        known: dict[str, Any] = {
            "expression": study.expression,
            "motifs": study.motifs,
            "source": study.name,
            "repressive": self.main in _REPRESSIVE,
            "seed": study.seed,
        }
        known |= {"ranking": self.ranking, "fdr": self.fdr, "alike": self._matching["alike"]}
        return bridge(self.activities, study.regions(self.main), tss, factors, **known | options)

    @cached_property
    def usual_bridge(self) -> Bridge:
        """The bridge with its default options."""
        return self.bridge()

    def edges(self) -> pd.DataFrame:
        """Return the bridge's edges, if they are better than chance."""
        if not self.usual_bridge.better_than_chance:
            raise Missing("The edges are no better than chance.")
        return self.usual_bridge.edges.set_index("source")


ANALYSES: dict[str, Callable[[Analysis], Any]] = {
    "TERA scores": lambda each: each.ranking.table(),
    "ETFA scores": lambda each: each.activities.etfa,
    "First stage to last": Analysis.overall,
    "Cross-validation": lambda each: each.activities.cross_validation,
    "Expressed factors": Analysis.factors,
    "Motifs and their factors": Analysis.library,
    "Region enrichment": lambda each: needed(each.data.signal, "counts or reads"),
    "Differential enrichment": Analysis.differential,
    "Consensus footprints": lambda each: needed(each.data.footprints, "reads and peaks"),
    "Methylated regions": Analysis.methylated_regions,
    "Modules": Analysis.modules,
    "Gene sets near modules": Analysis.module_enrichment,
    "Co-binding": Analysis.partners,
    "Patterns of sites": Analysis.patterns,
    "Gene sets near sites": Analysis.target_enrichment,
    "Priming": Analysis.priming,
    "Core factors": lambda each: each.core().to_frame(),
    "Core network": Analysis.core_network,
    "GWAS traits": Analysis.traits,
    "Gene-set activity": Analysis.set_activity,
    "Expression clusters": Analysis.clusters,
    "Screen scores": lambda each: each.screen.scores,
    "Screen scores as printed": Analysis.printed_screen,
    "Screen hairpins": lambda each: needed(each.screen.hairpins, "a screen's counts").set_index(
        "gene"
    ),
    "Screen's empirical FDR": lambda each: each.screen.empirical_fdr(each._expression),
    "Validation by the screen": Analysis.screen_validation,
    "Validation by ChIP": Analysis.chip_validation,
    "Edges against chance": lambda each: each.usual_bridge.chance,
    "Hypothetical edges": Analysis.edges,
}
"""Title → analysis: all that the command writes and the page offers."""
OF_A_MOTIF = ("Co-binding", "Patterns of sites", "Gene sets near sites")
OF_ALL_MARKS = ("TERA scores", "Expressed factors", "Validation by the screen")
"""Those that the combination of marks changes."""
OF_THE_STUDY = (
    *("Methylated regions", "Priming", "Core factors", "Gene-set activity", "Expression clusters"),
    *("Screen scores", "Screen scores as printed", "Screen hairpins", "Screen's empirical FDR"),
)
"""Those that no choice of mark changes."""


def tables_of(result: Any) -> dict[str, pd.DataFrame]:
    """Return a result's tables by a suffix for their names. The main one has none."""
    if isinstance(result, Groups):
        profiles = result.profiles.assign(size=result.members.value_counts())
        details = {} if result.details is None else {"details": result.details}
        return {"": profiles, "members": result.members.to_frame("group")} | details
    if isinstance(result, validation.ChipValidation):
        return {"": result.factors, "curves": result.curves}
    return {"": result}
