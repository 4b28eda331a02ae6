"""Prepares a macro's template for being compared by its tokens, as SQL is."""

from jinja2 import Environment

from streamt_datahub.base.contents import fingerprint

_OPENERS = ("block_begin", "variable_begin")
_CLOSERS = ("block_end", "variable_end")
_NO_MEANING = ("whitespace", "comment_begin", "comment", "comment_end")


def as_sql(template: str) -> str:
    """The text of a valid template, with a word for each of Jinja's tags and without its comments.

    Two tags get the same word exactly if they have the same tokens.
    """
    pieces: list[str] = []
    tag: list[str] = []
    for _, kind, text in Environment().lex(template):
        if kind in _CLOSERS:
            pieces.append(f" tag_{fingerprint(repr(tag)).hex()} ")
            tag = []
        elif kind in _OPENERS:
            tag = [kind]
        elif kind not in _NO_MEANING:
            (tag or pieces).append(text)
    return "".join(pieces)
