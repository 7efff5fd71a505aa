"""What a run leaves behind in the user's memos, globals and objects, and how it is taken out again.

A number of one run means nothing to the next, which may have another arithmetic or another precision.
"""

import gc
from contextlib import suppress
from itertools import islice
from operator import delitem, is_, setitem
from types import CellType, FunctionType, ModuleType
from typing import Any

Store = dict[Any, Any] | list[Any] | type | CellType
"""Where a function can keep something between calls."""

MOST_SAVED = 1000
"""Of a store with more entries, only the new ones are watched, so that a table of data costs a run nothing."""


class SavedStore:
    """A store, with what it held before a run."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._skipped = len(store) if isinstance(store, dict | list) and len(store) > MOST_SAVED else 0
        self._before = self._entries()

    def _entries(self) -> dict[Any, Any]:
        """Those that are watched, by key, index or name."""
        match self._store:
            case dict() if not self._skipped:
                return dict(self._store)
            case dict() if len(self._store) > self._skipped:
                return dict(islice(self._store.items(), self._skipped, None))
            case list():
                return dict(enumerate(self._store[self._skipped :], self._skipped))
            case type():
                return vars(self._store).copy()
            case CellType():
                with suppress(ValueError):  # an empty cell
                    return {"cell_contents": self._store.cell_contents}
        return {}

    def has_new_numbers(self) -> bool:
        now, before = self._entries(), self._before
        if len(now) == len(before) and all(map(is_, now.values(), before.values())):  # the usual case, and the quickest
            return False
        return _holds_numbers([item for key, item in now.items() if item is not before.get(key)])

    def restore(self) -> None:
        store, now = self._store, self._entries()
        if isinstance(store, list):
            store[self._skipped :] = self._before.values()
            return
        put: Any = setitem if isinstance(store, dict) else setattr
        remove: Any = delitem if isinstance(store, dict) else delattr
        for key in now.keys() - self._before.keys():
            remove(store, key)
        for key, item in self._before.items():
            if key not in now or now[key] is not item:
                put(store, key, item)


def _holds_numbers(waiting: list[Any]) -> bool:
    """Whether a float or an array, plain or ours, is among these things or within them."""
    seen = set()
    while waiting:
        thing = waiting.pop()
        kind = type(thing)
        if issubclass(kind, float) or hasattr(kind, "ndim"):
            return True
        if id(thing) not in seen and not issubclass(kind, type | ModuleType | FunctionType):
            seen.add(id(thing))
            waiting += gc.get_referents(thing)
    return False
