"""Finding the logic: rule catalogues, the census, search, proofs, repairs and ensembles."""

from .census import census, prevalence
from .ensemble import Ensemble, ensemble
from .evidence.judge import keeps
from .found import Found, Share
from .repairs import repairs
from .rules.space import LogicCount, count_logics, logics
from .search import search
from .solvers.mending import weak_genes

__all__ = [
    "Ensemble",
    "Found",
    "LogicCount",
    "Share",
    "census",
    "count_logics",
    "ensemble",
    "keeps",
    "logics",
    "prevalence",
    "repairs",
    "search",
    "weak_genes",
]
