"""From the blocks of a BIF file, in any order, to the tables of a network."""

import re

from bnet.errors import CycleError, InvalidTable, WrongType
from bnet.formats.bif.blocks import Block, blocks_in
from bnet.formats.bif.rows import RowParser
from bnet.formats.bif.source import Source
from bnet.formats.bif.tables import TableBlock
from bnet.formats.checks import Fault, check_cells, clipped
from bnet.labels import Names, listing
from bnet.model.cpt import CPT
from bnet.model.graphs import topological_order
from bnet.model.variable import Variable

_XML = re.compile(r"\s*+<(?:\?xml|!|bif\b)", re.IGNORECASE)


def read(text: str) -> list[CPT]:
    if _XML.match(text):
        raise Fault("It holds XML (XMLBIF), and bnet reads only the plain-text kind of BIF.", 1)
    source = Source(text)
    blocks: dict[str, list[Block]] = {"network": [], "variable": [], "probability": []}
    for block in blocks_in(source):
        blocks[block.kind].append(block)
    if len(blocks["network"]) > 1:
        raise source.fault(blocks["network"][1].start, "A second network starts here.")
    variables = _variables(source, blocks["variable"])
    tables = _tables(source, blocks["probability"], variables)
    for name, block in zip(variables, blocks["variable"], strict=True):
        if name not in tables:
            raise source.fault(
                block.start, f"{name!r} has no probability block. Is the file cut short?"
            )
    try:
        topological_order({name: [p.name for p in table.parents] for name, table in tables.items()})
    except CycleError as cycle:
        raise source.fault(max(tables[name].start for name in cycle.names), str(cycle)) from None
    check_cells((table.variable, table.parents) for table in tables.values())
    parser = RowParser(source)
    return [tables[name].build(parser) for name in variables]


def _variables(source: Source, blocks: list[Block]) -> dict[str, Variable]:
    variables: dict[str, Variable] = {}
    for block in blocks:
        variable = _variable(source, block)
        if variables.setdefault(variable.name, variable) is not variable:
            raise source.fault(block.start, f"The variable {variable.name!r} is declared twice.")
    if not variables:
        raise source.fault(
            len(source.text), "It has no variable block. Is it cut short, or not a BIF file?"
        )
    return variables


def _variable(source: Source, block: Block) -> Variable:
    names = source.labels(block.subject, 1)
    if len(names) != 1:
        raise source.fault(block.start, f"{source.excerpt(block.subject)} is not one name.")
    name = names[0]
    types = [statement for statement in block.statements if statement.lastgroup == "type"]
    if len(types) != 1:
        raise source.fault(
            block.start,
            f"{name!r} needs one 'type discrete [ n ] {{ states }};', but has {len(types)}.",
        )
    count, position = int(types[0]["count"]), types[0].start("type")
    states = source.labels(types[0]["states"], count)
    if len(states) != count:
        raise source.fault(
            position,
            f"{name!r} declares {count} states, but lists {len(states)}: {listing(states)}.",
        )
    try:
        return Variable(name, states)
    except (InvalidTable, WrongType) as error:
        raise source.fault(position, str(error)) from None


def _tables(
    source: Source, blocks: list[Block], variables: dict[str, Variable]
) -> dict[str, TableBlock]:
    names = Names(list(variables))
    tables: dict[str, TableBlock] = {}
    for block in blocks:
        name, *parents = _family(source, block, names)
        if name in tables:
            first = source.line(tables[name].start)
            raise source.fault(
                block.start, f"{name!r} has a second table. The first is on line {first}."
            )
        if len(set(parents)) < len(parents):
            raise source.fault(block.start, f"{name!r} names a parent twice: {listing(parents)}.")
        tables[name] = TableBlock(source, block, variables[name], [variables[p] for p in parents])
    return tables


def _family(source: Source, block: Block, names: Names) -> list[str]:
    """The declared names of the block's variable and then of its parents."""
    family: list[str] = []
    for phrase in block.subject.replace("|", ",").split(","):
        written = source.words(phrase)
        if len(written) > 1 and names.find(phrase.strip()) is not None:
            written = [phrase.strip()]  # pgmpy puts no quotes around a name with spaces
        for name in written:
            position = names.find(name)
            if position is None:
                role = f"The parent of {family[0]!r} named" if family else "The variable"
                raise source.fault(
                    block.start,
                    f"{role} {clipped(name)!r} is not declared. "
                    + names.hint(clipped(name), "variables"),
                )
            family.append(names.labels[position])
    if not family:
        raise source.fault(block.start, "The probability block names no variable.")
    return family
