"""Which mark and stage a library belongs to, from names such as ``H3K27ac_NE_rep1``."""

import re
from collections.abc import Iterable, Mapping
from itertools import combinations, pairwise
from typing import Any

import pandas as pd

from ...core.errors import InputError, listing
from ..checks import one_or_more
from ..notes import note

SIGNAL = "signal"
_MARKS = r"H[234][AB]?K\d+(?:ac|me[123]|ub)|ATAC|DNase|DNAme|WGBS|RRBS|RNA|input|WCE"
_MARK = re.compile(rf"(?<![a-z\d])({_MARKS})(?:-?seq)?(?![a-z\d])", re.IGNORECASE)
_REPLICATE = re.compile(r"(?:^|[_.\- ])(?:rep(?:licate)?[_ ]?|r)\d+(?![a-z\d])", re.IGNORECASE)
_NUMBER = re.compile(r"[_.\- ]\d$")
_CLOCK = r"(?:day|week|hour|time|stage|d|t)"
_NO_REPLICATE = re.compile(rf"(?:(?<![a-z\d]){_CLOCK}[_.\- ]|\d\.)\d$", re.IGNORECASE)
_TIME = re.compile(
    rf"((?:{_CLOCK}|[ew])[_\- ]?)?(\d+(?:\.\d+)?)([_ ]?(?:min|h|hrs?|hours?|hpf|d|days?|w))?",
    re.IGNORECASE,
)
_ENDING = re.compile(r"(?:[_.](?:sorted|dedup))*\.(?:bam|cram|bw|bigwig)$", re.IGNORECASE)
_BETWEEN = "_.- "


def spelled(mark: str) -> str:
    """Write a mark's name in its usual letter case."""
    if histone := re.fullmatch(r"(H[234][AB]?K\d+)(\w+)", mark, re.IGNORECASE):
        return histone[1].upper() + histone[2].lower()
    usual = {each.lower(): each for each in _MARKS.split("|")[3:]} | {"wce": "input"}
    return usual.get(mark.lower(), mark)


def design(names: Iterable[Any]) -> pd.DataFrame:
    """Read the ``mark`` and ``stage`` of libraries from their names.

    A mark is a histone modification, ATAC, DNase, DNAme, WGBS, RRBS, RNA, input or WCE; any other
    library has the mark "signal". ``_rep1`` or ``_r1`` marks a replicate, and so does ``_1`` if
    two stages remain without it. What is left names the stage, less the folder and ending of a
    name such as ``bam/ES_1.bam``.

    Examples
    --------
    >>> cg.tera.design(["H3K27ac_NE_rep1"]).iloc[0].tolist()
    ['H3K27ac', 'NE']
    """
    rows, plain = {}, _without_paths(one_or_more(names))
    for name, text in plain.items():
        mark = _MARK.search(text)
        stage = _REPLICATE.sub("", _MARK.sub("", text, 1)).strip(_BETWEEN).replace("__", "_")
        rows[name] = [spelled(mark[1]) if mark else SIGNAL, stage or text]
    table = pd.DataFrame(list(rows.values()), list(rows), ["mark", "stage"])
    for _, stages in table.groupby("mark").stage:
        bare = stages.str.replace(_NUMBER, "", regex=True)
        numbered = not any(_REPLICATE.search(plain[name]) for name in stages.index)
        numbered &= not any(map(_NO_REPLICATE.search, stages))
        if numbered and (bare != stages).all() and bare.nunique() > 1:
            table.loc[stages.index, "stage"] = bare
    return table


def _without_paths(names: Iterable[Any]) -> dict[Any, str]:
    """Shorten the paths by which featureCounts heads its columns, as far as they stay distinct."""
    texts = {name: str(name) for name in names}
    paths = {
        n: re.split(r"[/\\]", _ENDING.sub("", t)) for n, t in texts.items() if _ENDING.search(t)
    }
    if len({parts[-1] for parts in paths.values()}) == len(paths):
        return texts | {name: parts[-1] for name, parts in paths.items()}
    common = set.intersection(*map(set, paths.values()))
    own = {name: "_".join(p for p in parts if p not in common) for name, parts in paths.items()}
    return texts | {name: text for name, text in own.items() if text}


def in_time(stages: pd.Series) -> pd.Series:
    """Order libraries by time where their stages are times, which a folder lists as 0h, 12h, 3h."""
    given = list(stages.unique())
    times = {each: found for each in given if (found := _TIME.fullmatch(str(each)))}
    units = {(found.expand(r"\1|\3").lower()) for found in times.values()}
    later = iter(sorted(times, key=lambda each: float(times[each][2])))
    order = [next(later) if each in times else each for each in given]
    if len(units) != 1 or order == given:
        return stages
    note(f"The stages are put in the order of their times: {listing(order, 50)}.")
    return stages.sort_values(key=lambda column: column.map(order.index), kind="stable")


def compared(stages: Iterable[Any], time_course: bool) -> list[tuple[Any, Any]]:
    """Return the pairs of stages to test: consecutive ones, or for groups every pair by name."""
    return list(pairwise(stages) if time_course else combinations(sorted(stages, key=str), 2))


def note_unreplicated(stages: pd.Series) -> None:
    """Say so if libraries that may be replicates, such as ES1 and ES2, are taken for stages."""
    if stages.is_unique and len(stages) > 3:
        note(
            f"No replicates were recognised, so each library is a stage: {listing(stages, 6)}. "
            "Name replicates as in ES_rep1 and ES_rep2."
        )


def stages_of(libraries: pd.Index, stages: Mapping[Any, str] | pd.Series | None) -> pd.Series:
    """Return library → stage, as given or from the names, in the order of the stages."""
    if stages is None:
        table = design(libraries)
        if table.mark.nunique() > 1:
            raise InputError(
                f"The libraries mix {listing(table.mark.unique())}. Take one at a time, as in "
                f'counts.filter(like="{table.mark.iloc[0]}").'
            )
        return in_time(table.stage)
    if missing := [name for name in libraries if name not in stages]:
        raise InputError(f"No stage is given for the library {listing(missing, 3)}.")
    return pd.Series({name: stages[name] for name in libraries})


def stage_means(table: pd.DataFrame, stages: pd.Series) -> pd.DataFrame:
    """Average each stage's libraries, keeping the stages in their order."""
    return table[stages.index].T.groupby(stages, sort=False).mean().T.rename_axis(columns=None)
