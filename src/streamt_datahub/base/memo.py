"""Keeps results that a command needs twice, as `diff` does for what a change leaves alone."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_Result = TypeVar("_Result")

# Results under keys that hold all that they depend on. None keeps nothing.
Memo = dict[Hashable, Any] | None


def remembered(memo: Memo, key: Hashable, compute: Callable[[], _Result]) -> _Result:
    """The result under this key, which is computed if the memo does not have it yet."""
    if memo is None:
        return compute()
    result: _Result | None = memo.get(key)
    if result is None:
        result = memo[key] = compute()
    return result


def called_once(
    memo: Memo, key: Hashable, function: Callable[..., _Result], *arguments: object
) -> _Result:
    """Call a function, unless its first call under this key had equal arguments.

    The key holds what `==` overlooks, such as the order of a mapping. It may hold the `id` of a
    part of the arguments, since they are kept and so no other object gets that `id`.
    """
    if memo is None:
        return function(*arguments)
    first, result = remembered(memo, (function, key), lambda: (arguments, function(*arguments)))
    return result if first == arguments else function(*arguments)
