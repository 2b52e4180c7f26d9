"""What SUMO is given: its XML files, held in memory, and the options of a `.sumocfg`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rllib_pareto.traffic.files.documents import Document, located

# Several files travel as one document. SUMO gets them apart again, as their order decides its random draws.
_NEXT_FILE = b"\n<!-- rllib_pareto: next file -->\n"
NO_FILES = Document("no file", b"")
FILE_OPTIONS = ("net-file", "route-files", "additional-files")
_SYNONYMS = {
    **dict.fromkeys(("n", "net"), "net-file"),
    **dict.fromkeys(("r", "routes"), "route-files"),
    **dict.fromkeys(("a", "additional"), "additional-files"),
    **{"b": "begin", "e": "end", "srand": "seed"},
}
# Options that would write files, open windows or ports, or take the seed out of our hands.
_DROPPED = re.compile(
    r"output|dump|^(tripinfo|summary|vehroute|netstate|ndump|fcd|statistic|save-|gui|window-|device\.ssm)"
    r"|(^|[-.])log($|[-.])|^(remote-port|num-clients|random|abs-rand|verbose|no-warnings|start|delay|game)$"
    r"|^(quit-on-end|keep-after-arrival)$"
)
_READERS_OF_FILES = ("rerouter", "variableSpeedSign", "calibrator")  # elsewhere `file` names an output
_DISCARDED = "NUL"  # SUMO's name for no output, on every system


class SumoInputs(NamedTuple):
    net: Document
    routes: Document
    additional: Document
    options: tuple[tuple[str, str], ...]  # all others

    def option(self, name: str, default: float) -> float:
        """One that holds a number or a time."""
        given = dict(self.options).get(name)
        with located(f"SUMO's option {name}"):
            return default if given is None else seconds_of(given)


def is_xml(document: Document) -> bool:
    """By its first character, or by its name if it is empty."""
    start = document.content[:256].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    return start.startswith(b"<") or (not start and document.name.endswith((".xml", ".sumocfg")))


def seconds_of(text: str) -> float:
    """SUMO writes a time as seconds, or as [days:]hours:minutes:seconds."""
    parts = [float(part) for part in reversed(text.split(":"))]
    return sum(part * unit for part, unit in zip(parts, (1, 60, 3600, 86_400), strict=False))


def parse(name: str, content: bytes) -> Element:
    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"{name}: not valid XML: {error}") from None


def contents(document: Document) -> list[bytes]:
    return document.content.split(_NEXT_FILE) if document.content else []


def roots(document: Document) -> Iterator[Element]:
    """One for each of the document's files."""
    return (parse(document.name, content) for content in contents(document))


def joined(documents: Iterable[Document]) -> Document:
    names, parts = list(zip(*documents, strict=True)) or ((), ())
    return Document(", ".join(names), _NEXT_FILE.join(parts)) if names else NO_FILES


def self_contained(document: Document) -> Document:
    """A file that was just read, with its includes filled in and its detectors' outputs discarded."""
    if not re.search(rb"<include\s|\s(file|dest|output)\s*=", document.content):
        return document
    path, root = Path(document.name), parse(*document)
    with located(document.name):
        _resolve(root, path.parent)
    return Document(document.name, ElementTree.tostring(root))


def _resolve(parent: Element, folder: Path) -> None:
    children: list[Element] = []
    for child in parent:
        if child.tag == "include":
            path = folder / child.get("href", "")
            included = parse(*Document.read(path))
            _resolve(included, path.parent)
            children += included if included.tag in ("routes", "additional", "add") else [included]
            continue
        for key in child.attrib.keys() & {"file", "dest", "output"}:
            is_input = key == "file" and child.tag in _READERS_OF_FILES
            child.set(key, str(folder.absolute() / child.attrib[key]) if is_input else _DISCARDED)
        _resolve(child, folder)
        children.append(child)
    parent[:] = children


def read_configuration(document: Document) -> dict[str, str]:
    """The options of a `.sumocfg`. Those that name another file than the three main ones become absolute."""
    folder, options = Path(document.name).absolute().parent, {}
    for element in parse(*document).iter():
        if value := element.get("value", element.get("v", (element.text or "").strip())):
            name = _SYNONYMS.get(element.tag, element.tag)
            is_file = (
                name not in FILE_OPTIONS
                and re.search("file|load-state$", name)
                and (folder / value).is_file()
            )
            options[name] = str(folder / value) if is_file else value
    return options


def kept_options(options: Mapping[str, object]) -> dict[str, str]:
    texts = {_SYNONYMS.get(name, name): str(value) for name, value in options.items()}
    return {
        name: text for name, text in texts.items() if name not in FILE_OPTIONS and not _DROPPED.search(name)
    }
