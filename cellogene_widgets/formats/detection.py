"""Telling the formats of networks apart."""

import re
from pathlib import Path

from ..errors import InputError
from ..model import Model
from . import boolean, lgn, maboss, sif, table
from .document import parse_json
from .draft import Draft
from .edge_list import is_edge_list, parse_edge_list
from .files import FilePath, check_count, load
from .graphs import parse_graphml
from .sbml import parse_sbml
from .xml import parse_xml

_SNIFFED = 200_000
_RULE = re.compile(r"(?im)^[^,;\t\n]+[,;\t](.*([&|!]|\b(and|or|not)\b)|\s*(0|1|true|false)\s*$)")


def load_network(path: FilePath) -> tuple[bytes, str]:
    """Return a file's content and name. A MaBoSS .cfg stands for the .bnd beside it."""
    content, name = load(path)
    if name.lower().endswith(".cfg") and (network := Path(path).with_suffix(".bnd")).is_file():
        return load(network)
    return content, name


def parse(content: bytes, suffix: str) -> tuple[Draft | Model, lgn.Run | None]:
    """Read a network in the format that its content and its name's ending show."""
    if table.is_workbook(content):
        sheets = table.tables(content)
        return boolean.parse_rule_table(sheets) or parse_edge_list(sheets), None
    if re.match(rb"(\xef\xbb\xbf)?\s*<(\?xml|!--|!DOCTYPE|sbml|graphml)", content):
        root = parse_xml(content)
        if root.tag not in ("sbml", "graphml"):
            raise InputError("it is XML, but neither SBML-qual nor GraphML.")
        return (parse_sbml if root.tag == "sbml" else parse_graphml)(root), None
    text = table.decode(content)
    if suffix == ".json" or re.match(r'\s*\{\s*"', text):
        return parse_json(text), None
    check_count(max(text.count("\n"), text.count("\r")), "lines")
    text = table.tidy(text)
    if suffix == ".lgn" or lgn.START.search(text[:_SNIFFED]):
        return lgn.parse_lgn(text)
    return _parse_text(content, text, suffix), None


def _parse_text(content: bytes, text: str, suffix: str) -> Draft:
    start = "\n".join(line[:500] for line in text[:_SNIFFED].splitlines()[:500])
    code = re.sub(r"(?m)^\s*#.*", "", start)
    if suffix == ".cfg":
        raise InputError("it holds the settings of a MaBoSS run. Open the .bnd file instead.")
    if suffix == ".bnd" or re.search(r"(?im)^\s*node\s+\S+\s*\{", code):
        return maboss.parse_bnd(text)
    if suffix == ".sif":
        return sif.parse_sif(text)
    if boolean.HEADER.search(code):
        return boolean.parse_bnet(text)
    tables, racipe = table.tables(content), suffix in (".topo", ".tpo")
    if draft := boolean.parse_rule_table(tables):
        return draft
    if suffix == ".bnet":
        return boolean.parse_bnet(text)
    if racipe or (suffix != ".aeon" and is_edge_list(tables) and not sif.is_sif(code)):
        return parse_edge_list(tables, racipe)
    if suffix == ".aeon" or re.match(rf"\s*(\$\S+\s*:|{boolean.ARROW} *(\n|$))", code):
        return boolean.parse_aeon(text)
    if re.search(f"(?m)^{boolean.UPDATE}", code):
        return boolean.parse_booleannet(text)
    if sif.is_sif(code):
        return sif.parse_sif(text)
    # Without a header or an operator, "A, B" could be a rule as well as an edge.
    if _RULE.search(code) and not re.search(r"(?im)^\W*(source|target)\W+sign\W*$", code):
        return boolean.parse_bnet(text)
    return parse_edge_list(tables)
