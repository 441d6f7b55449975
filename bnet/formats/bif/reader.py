"""From the blocks of a BIF file, in any order, to the tables of a network."""

import re

from bnet._support.labels import listing
from bnet.formats.bif.syntax import (
    BIF,
    SYNTAX,
    BifBlock,
    blocks_in,
    labels_in,
    properties_in,
    words_in,
    writable,
)
from bnet.formats.bif.tables import ParsedRows, ProbabilityBlock
from bnet.formats.common.outline import Family
from bnet.formats.common.source_text import Source, text_in
from bnet.formats.exchange.comments import ON_TABLE, Span, comments_in
from bnet.formats.exchange.file_outline import FileOutline
from bnet.formats.exchange.node import SPELLING, FileNode, Kept
from bnet.formats.exchange.properties import keep_properties, read_properties
from bnet.formats.exchange.records import Record

# The zero bytes are those of UTF-16, and the first class holds the byte-order marks.
_XML_START = re.compile(rb"[\xef\xbb\xbf\xfe\xff]{0,3}[\s\0]*<\0?(?:[?!]|b\0?i\0?f)", re.I)


def read(content: bytes, encoding: str | None) -> Record:
    if _XML_START.match(content):  # JavaBayes gives XMLBIF this extension too
        from bnet.formats import xmlbif

        return xmlbif.read(content, encoding)
    source = Source(text_in(content, encoding), SYNTAX)
    blocks: dict[str, list[BifBlock]] = {"network": [], "variable": [], "probability": []}
    for block in blocks_in(source):
        blocks[block.kind].append(block)
    if len(blocks["network"]) > 1:
        raise source.fault(blocks["network"][1].start, "A second network starts here.")
    outline = FileOutline(BIF, source.line, "probability block")
    spans = []
    for block in blocks["network"]:
        spans.append(Span(block.start, block.end, None))
        outline.kept = keep_properties(properties_in(source, block), "network")
        outline.kept.append(Kept(SPELLING, "name", source.verbatim(block.subject)))
    for block in blocks["variable"]:
        spans.append(Span(block.start, block.end, _declare(source, block, outline)))
    outline.close(len(source.text), "variable block")
    tables: dict[str, ProbabilityBlock] = {}
    for block in blocks["probability"]:
        family = _family(source, block, outline)
        tables[family.name] = ProbabilityBlock(source, block, family)
        spans.append(Span(block.start, block.end, family.name, ON_TABLE))
        if properties := properties_in(source, block):
            outline.nodes[family.name].kept += keep_properties(properties, "table", "rows")
    outline.add_comments(comments_in(source, spans))
    parsed: ParsedRows = {}
    return outline.network(lambda family: tables[family.name].cells(parsed))


def _declare(source: Source, block: BifBlock, outline: FileOutline[int]) -> str:
    names = labels_in(source, block.subject, 1)
    if len(names) != 1:
        raise source.fault(block.start, f"{source.excerpt(block.subject)} is not one name.")
    name = names[0]
    types = [statement for statement in block.statements if statement.lastgroup == "type"]
    if len(types) != 1:
        message = f"{name!r} needs one 'type discrete [ n ] {{ states }};', but has {len(types)}."
        raise source.fault(block.start, message)
    count = int(types[0]["count"])
    position = types[0].start("type")
    states = labels_in(source, types[0]["states"], count)
    if len(states) != count:
        message = f"{name!r} declares {count} states, but lists {len(states)}: {listing(states)}."
        raise source.fault(position, message)
    node = FileNode(name, states)
    if BIF.states.state_ids(tuple(states)) != tuple(states):  # bnet would write other ids
        node.kept.append(Kept(SPELLING, "states", "", "states"))
    if len(block.statements) > 1:
        read_properties(node, properties_in(source, block), writable, quote='"')
    outline.add(node, block.start, states_place=position)
    return name


def _family(source: Source, block: BifBlock, outline: FileOutline[int]) -> Family:
    names = source.labels(words_in(block.subject))
    phrases = block.subject.replace("|", ",").split(",")
    if len(names) > len(phrases):  # pgmpy puts no quotes around a name with spaces
        names = []
        for phrase in map(str.strip, phrases):
            words = source.labels(words_in(phrase))
            names += [phrase] if len(words) > 1 and outline.knows(phrase) else words
    if not names:
        raise source.fault(block.start, "The probability block names no variable.")
    return outline.connect(names[0], names[1:], block.start)
