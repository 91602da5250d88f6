"""Whose job is next. Animators take turns, so that one's ten jobs do not hold up another's one."""

import itertools
from collections import Counter
from collections.abc import Sequence


class Turns:
    def __init__(self) -> None:
        self._count = itertools.count(1)
        self._served: dict[str, int] = {}

    def serve(self, owner: str) -> None:
        self._served[owner] = next(self._count)

    def order(self, owners: Sequence[str]) -> list[int]:
        """The indices of waiting jobs, given by their owners as they came, from next to last."""
        seen: Counter[str] = Counter()
        ranks = []
        for owner in owners:
            ranks.append((seen[owner], self._served.get(owner, 0)))
            seen[owner] += 1
        return sorted(range(len(owners)), key=ranks.__getitem__)
