"""Makes the slips of one token that people make in SQL, and some that they do not."""

import re

_TOKEN = re.compile(r"\{\{.*?\}\}|'[^']*'|`[^`]*`|[\w.]*\d\b(?<![a-z_]\d)|\w+|<>|[<>]=|\|\||=>|\S")
_KEYWORDS = (
    "SELECT DISTINCT FROM WHERE GROUP BY HAVING ORDER LIMIT AS ON AND OR NOT IN IS NULL LEFT FULL "
    "JOIN UNION ALL DESC OVER CASE END INTERVAL TABLE COUNT SUM , ( ) * = < + - . 1 'a'"
)


def tokens(sql):
    return _TOKEN.findall(re.sub(r"--.*", "", sql))


def edited(sql, chance):
    """The query with one token deleted, repeated, misspelt, replaced, inserted or moved."""
    words = tokens(sql)
    at = chance.randrange(len(words))
    word, other = words[at], chance.choice(chance.choice([words, words, _KEYWORDS.split()]))
    kind = chance.choice(["delete", "repeat", "misspell", "replace", "alike", "insert", "move"])
    if kind == "misspell" and word.isidentifier():
        cut = chance.randrange(len(word))
        words[at] = word[:cut] + word[cut + 1 :] or word * 2
    elif kind == "alike":
        # A name for a name, a keyword for a keyword: such an edit is the likeliest to parse.
        words[at] = chance.choice([each for each in words if _class(each) == _class(word)])
    elif kind == "move":
        words[at : at + 2] = words[at : at + 2][::-1]
    else:
        choices = {"delete": [], "repeat": [word, word], "insert": [other, word]}
        words[at : at + 1] = choices.get(kind, [other])
    return " ".join(words) if words != tokens(sql) else edited(sql, chance)


def _class(word):
    return word[0].isupper(), word[0].islower(), word[0].isdigit(), word[0] == "'", word[0] == "{"
