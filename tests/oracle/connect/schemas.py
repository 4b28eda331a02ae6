"""Random Avro schemas in several files, each with one edit that may spoil it."""

import copy
import json

PRIMITIVES = ["boolean", "int", "long", "float", "double", "bytes", "string"]
NAMESPACES = ["a", "a.b", ""]


def decimal(chance):
    return {
        "logicalType": "decimal",
        "precision": chance.choice([4, 8]),
        "scale": chance.choice([0, 2]),
    }


def full_name(named):
    return f"{named['namespace']}.{named['name']}".lstrip(".")


def any_type(chance, names, depth=2, in_union=False):
    kinds = ["primitive"] * 3 + ["logical"] + ["name"] * 2 * bool(names)
    kinds += (["array", "map"] + ["union"] * 3 * (not in_union)) * bool(depth)
    match kind := chance.choice(kinds):
        case "primitive":
            name = chance.choice(PRIMITIVES)
            return chance.choice([name, name, {"type": name}])
        case "logical":
            millis = {"type": "long", "logicalType": "timestamp-millis"}
            return chance.choice([millis, {"type": "bytes", **decimal(chance)}])
        case "name":
            return chance.choice(names)
        case "union":
            found = [any_type(chance, names, depth - 1, True) for _ in range(chance.randint(1, 3))]
            unique = {each if type(each) is str else each["type"]: each for each in found}
            return ["null"] * chance.randint(0, 1) + list(unique.values())
    return {
        "type": kind,
        "items" if kind == "array" else "values": any_type(chance, names, depth - 1),
    }


def field(chance, name, kind):
    return {"name": name, "type": kind} | chance.choice([{}, {"default": None}])


def named_types(chance):
    """Each may use those before it, and a record itself. The last uses them all."""
    types, count = [], chance.randint(1, 5)
    for number in range(count):
        names = list(map(full_name, types))
        named = {"name": f"T{number}", "namespace": chance.choice(NAMESPACES)}
        kind = "record" if number == count - 1 else chance.choice(["record", "enum", "fixed"])
        if kind == "enum":
            named |= {"symbols": ["A", "B"]} | chance.choice([{}, {"default": "A"}])
        elif kind == "fixed":
            named |= {"size": 4} | chance.choice([{}, decimal(chance)])
        else:
            kinds = [
                any_type(chance, [*names, full_name(named)]) for _ in range(chance.randint(1, 3))
            ]
            kinds += [chance.choice([e, ["null", e]]) for e in names if number == count - 1]
            named["fields"] = [field(chance, f"f{n}", each) for n, each in enumerate(kinds)]
        types.append({"type": kind, **named})
    return types


def edited(chance, types):
    types = copy.deepcopy(types)
    index = chance.randrange(len(types))
    named, names = types[index], list(map(full_name, types[:index]))
    if chance.random() < 0.15:
        return renamed(chance, types, named)
    if named["type"] == "enum":
        named["symbols"] = chance.choice([["A"], ["A", "B", "C"], ["B", "A"], ["A", "A"], ["B"]])
    elif named["type"] == "fixed":
        named |= chance.choice([{"size": 8}, {"size": "x"}, decimal(chance), {"doc": "d"}])
    else:
        edit_fields(chance, named["fields"], names)
    return types


def renamed(chance, types, named):
    before = full_name(named)
    named |= chance.choice([{"name": "New"}, {"namespace": "other"}])
    after = full_name(named)
    if before == named["name"]:  # Without a namespace, its full name is the text of its `name` too.
        named["name"] = "@"
    types = json.loads(json.dumps(types).replace(f'"{before}"', f'"{after}"').replace("@", before))
    [named] = (each for each in types if full_name(each) == after)
    alias = before if "." in before else f".{before}"
    named |= chance.choice([{}, {"aliases": [alias]}, {"aliases": [before.rpartition(".")[2]]}])
    return types


def edit_fields(chance, fields, names):
    one = chance.choice(fields)
    match chance.choice(
        ["add", "remove", "retype", "retype", "wrap", "rename", "spoil", "shuffle"]
    ):
        case "add":
            fields.append(field(chance, "added", any_type(chance, names)))
        case "remove":
            fields.remove(one)
        case "retype":
            one["type"] = any_type(chance, names)
        case "wrap":
            kind = one["type"]
            one["type"] = (
                kind[-1:] if type(kind) is list else [chance.choice(["null", "long"]), kind]
            )
        case "rename":
            aliases = chance.choice([[], [one["name"]], [one["name"], "f0"]])
            one |= {"name": chance.choice(["renamed", "renamed", "f0"]), "aliases": aliases}
        case "spoil":
            spoiled = ["itn", 7, {"type": "array"}, [["int"]], {"type": {"type": "int"}}, {}]
            one["type"] = chance.choice([*spoiled, *({"type": each} for each in names)])
        case "shuffle":
            chance.shuffle(fields)


def texts(chance, types):
    """One file for each type, or the others as one list. Some have comments."""
    *others, top = types
    documents = [*([others] if others and chance.random() < 0.3 else others), top]
    comments = ["", '/* "a" { // \n*/', "// ] */\n"]
    return [chance.choice(comments) + json.dumps(each, indent=1) for each in documents]


def question(chance):
    old = named_types(chance)
    return {"old": texts(chance, old), "new": texts(chance, edited(chance, old))}
