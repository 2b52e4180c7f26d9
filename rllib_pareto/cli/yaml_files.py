"""YAML as people mean it: `1e-3` is a number, `010` is ten, and a repeated key is an error."""

import itertools
import re
from pathlib import Path
from typing import Any

import yaml

MAX_BYTES = 250_000
_MOST_VALUES = 100_000
_INT, _FLOAT, _TIMESTAMP, _MERGE = (
    f"tag:yaml.org,2002:{name}" for name in ("int", "float", "timestamp", "merge")
)


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases can make a small file expand without end, so the check walks them under a limit."""
        waiting, count = [node], 0
        while waiting:
            part = waiting.pop()
            if isinstance(part, yaml.MappingNode):
                _require_distinct_keys(part)
                children = [each for pair in part.value for each in pair]
            else:
                children = part.value if isinstance(part, yaml.SequenceNode) else []
            _require_plain_number(part)
            if getattr(part, "flow_style", False):
                _require_whole_numbers(children)
            waiting += children
            if (count := count + len(children)) > _MOST_VALUES:
                raise yaml.MarkedYAMLError(problem=f"it expands to more than {_MOST_VALUES:,} values")
        return super().construct_document(node)


def _require_plain_number(node: yaml.Node) -> None:
    if node.tag == _FLOAT and re.fullmatch(r"[-+]?[1-9]\d{0,2}\.000", str(node.value)):
        whole = node.value.removesuffix(".000")
        problem = f"{node.value} could mean {whole} or {whole} thousand. Write {whole} or {whole}_000"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _require_whole_numbers(items: list[yaml.Node]) -> None:
    """Within brackets a comma separates items, so `5,000` and `0,01` would each be two numbers."""
    for first, second in itertools.pairwise(items):
        are_joined = first.tag == second.tag == _INT and first.end_mark.index + 1 == second.start_mark.index
        if are_joined and re.match(r"0\d", second.value):
            problem = f"{first.value},{second.value} is two numbers here. Write one as in 5_000 or 0.01"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=first.start_mark)


def _require_distinct_keys(mapping: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
            if key.value in lines:
                problem = f"the key {key.value!r} is already given on line {lines[key.value]}"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            lines[key.value] = key.start_mark.line + 1


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag not in (_INT, _FLOAT, _TIMESTAMP)]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_Loader.add_implicit_resolver(_INT, re.compile(rf"[-+]?{_DIGITS}$"), list("-+0123456789"))
_Loader.add_implicit_resolver(
    _FLOAT, re.compile(rf"[-+]?(?:{_DIGITS}\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$"), list("-+.0123456789")
)
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("None$"), ["N"])
_Loader.add_constructor(_INT, lambda loader, node: int(node.value))


def parse_yaml(content: str | bytes, source: object) -> Any:
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Use spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        if "mapping values" in str(error.problem):
            hint = " Check the indentation, and that an ordinary space follows each colon up to here."
        raise ValueError(f"{source}{line}: {error.problem}.{hint}") from None
    except yaml.reader.ReaderError as error:
        raise ValueError(f"{source} is not UTF-8 or UTF-16 text: {error.reason}.") from None
    except RecursionError:
        raise ValueError(f"{source} is nested too deeply.") from None


def read_yaml(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the {MAX_BYTES:,} bytes that an experiment file may have.")
    return parse_yaml(path.read_bytes(), path)
