"""A small SUMO scenario with what real ones have.

A street runs past an unsignalised junction, the light `A` and the light `BC`, which joins two junctions. Its
last edge before `A` is a metre long. There are crossings, two programs, trips, flows, buses and a detector.
"""

import gzip
import subprocess
from xml.etree import ElementTree

from rllib_pareto.traffic.sumo.process import package_folder

BEGIN, SECONDS = 25_200, 400
_PLAIN = {"W": (-300, 0), "P": (-150, 0), "Q": (-150, 100), "K": (-12, 0), "E": (350, 0)}
_PLAIN |= {"N": (0, 150), "S": (0, -150), "BN": (150, 150), "CS": (185, -150)}
_LIGHTS = {"A": (0, "A"), "B": (150, "BC"), "C": (185, "BC")}
_STREETS = ["W P", "P K", "K A", "A B", "B C", "C E", "Q P", "N A", "S A", "BN B", "CS C"]
_TYPES = """<routes>
  <vType id="coach" vClass="bus"/>
  <vTypeDistribution id="mix">
    <vType id="small" length="4"/><vType id="van" vClass="delivery"/>
  </vTypeDistribution>
</routes>"""
_FLOWS = f"""
  <flow id="east" type="mix" from="W-P" to="C-E" begin="{BEGIN}" end="{BEGIN + 3600}" vehsPerHour="500"/>
  <flow id="west" from="E-C" to="P-W" begin="7:00:00" end="8:00:00" probability="0.1" departSpeed="max"/>
  <flow id="left" from="N-A" to="C-CS" begin="{BEGIN}" end="{BEGIN + 3600}" number="200"/>
  <flow id="full" from="BN-B" to="P-Q" begin="{BEGIN}" end="{BEGIN + 3600}" period="2"/>
  <flow id="bus" type="coach" line="1" from="E-C" to="P-W" begin="{BEGIN}" end="{BEGIN + 3600}" period="100">
    <stop busStop="market" duration="20"/>
  </flow>
  <personFlow id="walker" begin="{BEGIN}" end="{BEGIN + 3600}" period="60">
    <walk from="N-A" to="A-S"/>
  </personFlow>
"""
_CONFIG = f"""<configuration>
  <input>
    <net-file value="town.net.xml.gz"/>
    <route-files value="types.rou.xml, traffic.rou.xml.gz"/>
    <additional-files value="town.add.xml"/>
  </input>
  <time><begin value="{BEGIN}"/><end value="{BEGIN + SECONDS}"/></time>
  <output><summary-output value="summary.xml"/></output>
</configuration>"""


def run(tool, folder, *arguments):
    subprocess.run(
        [package_folder("sumo") / "bin" / tool, "--no-warnings", *arguments], cwd=folder, check=True
    )


def _write_network(folder):
    nodes = [f'<node id="{name}" x="{x}" y="{y}"/>' for name, (x, y) in _PLAIN.items()]
    nodes += [
        f'<node id="{name}" x="{x}" y="0" type="traffic_light" tl="{tl}"/>'
        for name, (x, tl) in _LIGHTS.items()
    ]
    edges = [
        f'<edge id="{a}-{b}" from="{a}" to="{b}" speed="13.8"' + (' length="1"/>' if a + b == "KA" else "/>")
        for ends in map(str.split, _STREETS)
        for a, b in (ends, ends[::-1])
    ]
    (folder / "nodes").write_text(f"<nodes>{''.join(nodes)}</nodes>")
    (folder / "edges").write_text(f"<edges>{''.join(edges)}</edges>")
    options = "--sidewalks.guess --crossings.guess --tls.yellow.time=4 --tls.allred.time=2"
    run("netconvert", folder, "-n", "nodes", "-e", "edges", "-o", "town.net.xml.gz", *options.split())


def write_town(folder):
    """Returns the config's path. `A` starts with a second program, which is actuated and has a 5 s yellow."""
    _write_network(folder)
    net = ElementTree.fromstring(gzip.decompress((folder / "town.net.xml.gz").read_bytes()))
    program = net.find("tlLogic[@id='A']")
    program.attrib |= {"programID": "evening", "type": "actuated"}
    for phase in program:
        if "y" in phase.get("state"):
            phase.set("duration", "5")
        elif float(phase.get("duration")) > 10:
            phase.attrib |= {"minDur": "8", "maxDur": "40"}
    (folder / "stops.xml").write_text(
        '<additional><busStop id="market" lane="B-A_1" endPos="60"/></additional>'
    )
    (folder / "town.add.xml").write_text(
        '<additional><include href="stops.xml"/>'
        '<inductionLoop id="loop" lane="W-P_1" pos="9" file="loop.xml"/>'
        f"{ElementTree.tostring(program, 'unicode')}</additional>"
    )
    trips = [f'<trip id="t{n}" from="S-A" to="A-N" depart="{BEGIN + 0.3 + 15 * n}"/>' for n in range(40)]
    (folder / "types.rou.xml").write_text(_TYPES)
    (folder / "traffic.rou.xml.gz").write_bytes(
        gzip.compress(f"<routes>{_FLOWS}{''.join(trips)}</routes>".encode())
    )
    (folder / "town.sumocfg").write_text(_CONFIG)
    return folder / "town.sumocfg"


def write_map(path):
    """An OpenStreetMap extract of two streets that cross at a light."""
    places = [(0, 0), (0, -30), (0, 30), (-20, 0), (20, 0)]
    nodes = [
        f'<node id="{n}" lat="{50 + north / 1e4}" lon="{7 + east / 1e4}">'
        + ('<tag k="highway" v="traffic_signals"/></node>' if n == 1 else "</node>")
        for n, (north, east) in enumerate(places, 1)
    ]
    ways = [
        f'<way id="{a}0"><nd ref="{a}"/><nd ref="1"/><nd ref="{a + 1}"/>'
        '<tag k="highway" v="secondary"/></way>'
        for a in (2, 4)
    ]
    path.write_text(f'<?xml version="1.0"?>\n<osm version="0.6">{"".join(nodes + ways)}</osm>')
