"""The error for a name that is not among the known ones."""

import difflib
from collections.abc import Iterable

_MOST_NAMES_LISTED = 16


def unknown_name(kind: str, name: object, known: Iterable[object]) -> ValueError:
    names = [str(each) for each in known]
    message = f"Unknown {kind} {name!r}."
    by_folded = {each.casefold(): each for each in names}
    if nearest := difflib.get_close_matches(str(name).casefold(), by_folded, n=1):
        message += f" Did you mean {by_folded[nearest[0]]!r}?"
    if 0 < len(names) <= _MOST_NAMES_LISTED:
        message += f" Known: {', '.join(names)}."
    return ValueError(message)
