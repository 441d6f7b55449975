"""The garden network in each format, written out by hand, and networks for UAI and DNE."""

from bnet import CPT, BayesianNetwork
from tests.formats.samples import GARDEN_BIF

GARDEN_XMLBIF = """\
<?xml version="1.0"?>
<BIF VERSION="0.3">
<NETWORK><NAME>garden</NAME>
<VARIABLE TYPE="nature"><NAME>Rain</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE TYPE="nature"><NAME>Hose</NAME>
  <OUTCOME>off</OUTCOME><OUTCOME>low</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<VARIABLE TYPE="nature"><NAME>Grass</NAME><OUTCOME>wet</OUTCOME><OUTCOME>dry</OUTCOME></VARIABLE>
<DEFINITION><FOR>Rain</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>Hose</FOR><GIVEN>Rain</GIVEN>
  <TABLE>0.9 0.06 0.04 0.25 0.35 0.4</TABLE></DEFINITION>
<DEFINITION><FOR>Grass</FOR><GIVEN>Rain</GIVEN><GIVEN>Hose</GIVEN>
  <TABLE>0.7 0.3 0.85 0.15 0.99 0.01
    0.0 1.0 0.55 0.45 0.95 0.05</TABLE></DEFINITION>
</NETWORK>
</BIF>
"""

GARDEN_XDSL = """\
<?xml version="1.0"?>
<smile version="1.0" id="garden">
<nodes>
<cpt id="Rain"><state id="yes"/><state id="no"/><probabilities>0.2 0.8</probabilities></cpt>
<cpt id="Hose"><state id="off"/><state id="low"/><state id="high"/>
  <parents>Rain</parents>
  <probabilities>0.9 0.06 0.04 0.25 0.35 0.4</probabilities></cpt>
<cpt id="Grass"><state id="wet"/><state id="dry"/>
  <parents>Rain Hose</parents>
  <probabilities>0.7 0.3 0.85 0.15 0.99 0.01
    0.0 1.0 0.55 0.45 0.95 0.05</probabilities></cpt>
</nodes>
<extensions><genie version="1.0" app="GeNIe 4" name="garden"/></extensions>
</smile>
"""

GARDEN_NET = """\
net { node_size = (80 40); }
node Rain { label = "Has it rained?"; states = ("yes" "no"); }
node Hose {
  states = ("off" "low" "high");
}
node Grass { states = ("wet" "dry"); }
potential (Rain) { data = (0.2 0.8); }
potential (Hose | Rain) {
  data = ((0.9 0.06 0.04) (0.25 0.35 0.4));
}
potential (Grass | Rain Hose) {
  data
  = (((0.7 0.3) (0.85 0.15) (0.99 0.01)) % Rain=yes; (
     ((0.0 1.0) (0.55 0.45) (0.95 0.05)));
}
"""

GARDEN_DNE = """\
// ~->[DNET-1]->~
bnet garden {
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; };
node Rain { kind = NATURE; states = (yes, no); parents = (); probs = (0.2, 0.8); };
node Hose {
  discrete = TRUE;
  states = (off, low, high);
  parents = (Rain);
  probs = ((0.9, 0.06, 0.04), (0.25, 0.35, 0.4));
  };
node Grass {
  states = (wet, dry);
  parents = (Rain, Hose);
  probs =
    (((0.7, 0.3), (0.85, 0.15), (0.99, 0.01)), // yes; (
     ((0.0, 1.0), (0.55, 0.45), (0.95, 0.05))); // no ;
  };
};
"""

GARDEN_UAI = """\
BAYES
3
2 3 2
3
1 0
2 0 1
3 0 1 2
2 0.2 0.8
6 0.9 0.06 0.04 0.25 0.35 0.4
12 0.7 0.3 0.85 0.15 0.99 0.01
0.0 1.0 0.55 0.45 0.95 0.05
"""

GARDENS = {
    "a.bif": GARDEN_BIF,
    "a.xml": GARDEN_XMLBIF,
    "a.xdsl": GARDEN_XDSL,
    "a.net": GARDEN_NET,
    "a.dne": GARDEN_DNE,
    "a.uai": GARDEN_UAI,
}


def relabelled(net, name_of, states_of):
    return BayesianNetwork(
        CPT.from_array(
            name_of(table.name),
            table.values,
            states_of(table.name),
            {name_of(parent): states_of(parent) for parent in table.parents},
        )
        for table in net.tables
    )


def numbered(net):
    """The same network with the only labels that UAI has."""
    names = {name: str(number) for number, name in enumerate(net.variables)}
    return relabelled(net, names.get, lambda name: list(map(str, range(len(net.states(name))))))


def dne_text(net):
    nodes = "".join(
        f"node {table.name} {{\n"
        f"  states = ({', '.join(map(str, table.states))});\n"
        f"  parents = ({', '.join(table.parents)});\n"
        f"  probs = {str(table.values.tolist()).replace('[', '(').replace(']', ')')};\n  }};\n"
        for table in net.tables
    )
    return f"bnet generated {{\n{nodes}}};\n"
