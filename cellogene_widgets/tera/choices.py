"""The choices that a result depends on: of mark, fit, test, FDR and motif, and their words."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ..core.errors import InputError, counted, listing
from .activity.combination import combine
from .activity.covariates import Covariates
from .activity.ranking import Ranking
from .activity.scores import TESTS, Activities
from .motifs.library import motif_in
from .motifs.metadata import gc_of
from .notes import note
from .signal.marks import METHYLATION, Mark
from .study import Study, needed

ALL = "All marks"
FIT = ("mark", "time_course", "components", "gc", "center")
"""The choices that change the scores."""
CALLS = (*FIT, "test", "fdr")
"""Those that change which scores are significant."""
REPRESSIVE = ("H3K27me3", "H3K9me3")


@dataclass(frozen=True)
class Choices:
    """A study with the choices that `Analysis` describes, and the fit that they give."""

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
        marks = self.study.fitted_marks or list(self.study.marks)
        return needed(marks or None, "counts or reads of a mark")[0]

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
        return combine(marks | {self.main: self.activities}, [m for m in marks if m in REPRESSIVE])

    @cached_property
    def chosen(self) -> str:
        """The motif that is looked at closely."""
        scores = self.ranking.scores
        if self.motif is not None:
            name = self.motif
            if name not in self.study.motifs:
                name = motif_in(self.activities.binding, name)
            if name in scores.index:
                return name
            note(f"The motif {name} was not fitted, so the strongest is shown.")
        return str(scores.index[abs(scores.to_numpy()).max(axis=1).argmax()])

    @property
    def time_course(self) -> bool:
        """Whether the study's stages follow each other."""
        return self.study.time_course

    def describe(self, choices: Iterable[str]) -> str:
        """Say in words what some of the choices come to."""
        return ", ".join(map(self._in_words, choices))

    def settings(self, choices: Iterable[str]) -> str:
        """Name the study and some of the choices, as every caption does."""
        chosen = self.describe(choices)
        return f"{self.study.source} {chosen}." if chosen else self.study.source

    def _in_words(self, choice: str) -> str:
        match choice:
            case "mark" if self.mark == ALL:
                return f"{listing(self.study.fitted_marks)} combined"
            case "mark":
                return self.main
            case "time_course":
                return "time course" if self.time_course else "groups"
            case "components" if self.mark == ALL:
                return f"{counted(self.activities.components, 'component')} for {self.main}"
            case "components":
                return counted(self.activities.components, "component")
            case "gc" if self.mark == ALL and self.gc:
                return "corrected for GC where it is known"
            case "gc":
                corrected = self.activities.covariates.size
                return "corrected for GC" if corrected else "not corrected for GC"
            case "center":
                return "centred" if self.center else "not centred"
            case "test":
                return TESTS[self.test]
            case "fdr":
                return f"FDR {self.fdr:g}"
        return f"motif {self.chosen}"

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
    def etfa_meaning(self) -> str:
        """What a positive ETFA says of a motif, in words."""
        if self.mark == ALL:
            return "it is above its mean"
        level = "are less methylated" if self.main in METHYLATION else "have more of the mark"
        return f"its sites {level} than {'on average' if self.center else 'other regions'}"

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
