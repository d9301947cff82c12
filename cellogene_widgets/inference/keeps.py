"""Which rules of one gene keep the cell types, while the other genes keep theirs."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.errors import InputError
from ..model import Model
from .evidence.constraint import Evidence
from .evidence.states import gather
from .rules import trees
from .rules.counting import logics
from .rules.options import Operators, listed
from .rules.trees import Trees

_BATCH = 500  # logics in memory at once


def keeps(
    model: Model,
    gene: str,
    required: Any = None,
    operators: Operators = None,
    medium: str = "held",
    *,
    rules: Iterable[str] | None = None,
) -> pd.Series:
    """Tell which of a gene's rules keep the required cell types, with the model's other rules.

    Parameters
    ----------
    required, operators, medium
        As for `search`.
    rules : iterable of str, optional
        The rules to try; by default all of `logics`.

    Returns
    -------
    Series of bool
        Indexed by the rules' text.

    Examples
    --------
    >>> import cellogene_widgets as cg
    >>> cg.keeps(cg.cases.toy(), "A", rules=["D UBOR ~B", "D UBAND ~B"]).tolist()
    [True, False]
    """
    rules = [rules] if isinstance(rules, str) else rules
    texts = logics(model, gene, operators) if rules is None else list(rules)
    evidence, kept = gather(model, required, operators, medium), np.zeros(len(texts), bool)
    if rules is None and texts:
        options = next(each for each in evidence.space.options if each.gene == gene)
        kept = trees_keep(evidence, gene, listed(options).trees)
    else:
        sources = list(model.regulators(gene))
        given = [trees.from_rule(model.with_logic({gene: t}).rules[gene], sources) for t in texts]
        for length in set(map(len, given)):  # a rule may name an input twice
            rows = [at for at, each in enumerate(given) if len(each) == length]
            kept[rows] = trees_keep(evidence, gene, np.array([given[at] for at in rows]))
    return pd.Series(kept, pd.Index(texts, name="rule"), name="keeps")


def trees_keep(
    evidence: Evidence, gene: str, candidates: Trees, work: float = math.inf
) -> NDArray[np.bool_]:
    """Tell which trees for one gene meet the evidence, with the model's other rules.

    Fewer verdicts come back if ``work`` runs out.
    """
    known, options = evidence.space.model.rules, evidence.space.options
    if lacking := [each.gene for each in options if each.gene != gene and each.gene not in known]:
        raise InputError(f"{lacking[0]} has an edge of unknown sign. Give it a rule first.")
    at = [each.gene for each in options].index(gene)
    parts = [
        candidates[0] if each.gene == gene else trees.from_rule(known[each.gene], each.sources)
        for each in options
    ]
    sized = [each._replace(length=len(part)) for each, part in zip(options, parts, strict=True)]
    space = replace(evidence.space, options=tuple(sized))
    checker = Evidence(space, evidence.constraints).checker()
    verdicts = []
    for batch in np.split(candidates, range(_BATCH, len(candidates), _BATCH)):
        stack = np.tile(space.joined(parts), (len(batch), 1))
        stack[:, space.bounds[at] : space.bounds[at + 1]] = batch
        failures, spent = checker.failures(stack, 0, work)
        verdicts.append(failures == 0)
        if (work := work - spent) <= 0:
            break
    return np.concatenate(verdicts)
