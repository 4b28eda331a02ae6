"""What Git leaves in a file in place of its content."""

import re

LFS_POINTER = "is a Git LFS pointer, not the content; run `git lfs pull`"


def is_lfs_pointer(content: bytes) -> bool:
    return content.startswith(b"version https://git-lfs.github.com/spec/")


def conflict_line(text: str) -> int | None:
    """The line on which a merge conflict is marked. A row of = alone is an ordinary underline."""
    marker = re.search(r"(?<![^\r\n])(?:<{7}|>{7})(?!\S)", text)
    return len(text[: marker.end()].encode().splitlines()) if marker else None
