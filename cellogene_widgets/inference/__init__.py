"""Finding the logic: rule catalogues, the census, search, proofs, repairs and ensembles."""

from .census import census, prevalence
from .ensemble import Ensemble, ensemble
from .evidence.constraint import Constraint
from .evidence.states import gather
from .found import Found, Share
from .keeps import keeps
from .repairs import repairs
from .rules.counting import LogicCount, count_logics, logics
from .search import forecast, search
from .weak import weak_genes

__all__ = [
    "Constraint",
    "Ensemble",
    "Found",
    "LogicCount",
    "Share",
    "census",
    "count_logics",
    "ensemble",
    "forecast",
    "gather",
    "keeps",
    "logics",
    "prevalence",
    "repairs",
    "search",
    "weak_genes",
]
