"""Random nested types and JSON documents, and one form in which to compare values."""
import datetime
import decimal
import json
import math
import struct

SCALARS = [
    *"Int8 UInt16 Int32 UInt64 Int128 Float32 Float64 Bool String UUID IPv4 Date32 DateTime64(3)".split(),
    "Decimal(20, 4)",
    "Enum8('a' = 1, 'b c' = 2)",
]
KEYS = ["String", "LowCardinality(String)", "Int8", "UUID"]
IN_DICTIONARY = ["String", "Nullable(String)"]
SETTINGS = {"enable_nullable_tuple_type": "1", "max_query_size": "10000000"}
AS_JSON = {
    "output_format_json_quote_64bit_integers": "0",
    "output_format_json_quote_denormals": "1",
    "output_format_json_map_as_array_of_tuples": "1",
    "date_time_output_format": "iso",
}


def random_type(rng, depth):
    """A scalar's name, or (family, arguments). A Tuple's arguments are pairs of a name or None and a type."""
    family = rng.choice(["Array", "Array", "Tuple", "Tuple", "Map", "Nullable", None] if depth > 0 else [None])
    if family is None:
        scalar = rng.choice(SCALARS)
        return rng.choice([scalar, scalar, ("Nullable", [scalar]), f"LowCardinality({rng.choice(IN_DICTIONARY)})"])
    if family in ("Array", "Map"):
        return family, [rng.choice(KEYS)] * (family == "Map") + [random_type(rng, depth - 1)]
    names = rng.choice([["z", "Long name", "é"], [None] * 3])[: rng.randint(1, 3)]
    fields = "Tuple", [(name, random_type(rng, depth - 1)) for name in names]
    return fields if family == "Tuple" else (family, [fields])


def spell(remote):
    if isinstance(remote, str):
        return remote
    family, arguments = remote
    if family == "Tuple":
        return f"Tuple({', '.join((f'`{name}` ' if name else '') + spell(inner) for name, inner in arguments)})"
    return f"{family}({', '.join(map(spell, arguments))})"


def parse(text):
    return json.loads(text, parse_float=decimal.Decimal)


def canonical(value, remote):
    """One form for ClickHouse's JSON, for ours, and for to_jsonb of the imported type."""
    if value is None:
        return None
    family, arguments = (remote, []) if isinstance(remote, str) else remote
    if family == "Nullable":
        return canonical(value, arguments[0])
    if family == "Array":
        return [canonical(element, arguments[0]) for element in value]
    if family == "Tuple":
        if isinstance(value, dict):
            value = [value[name or f"f{i + 1}"] for i, (name, _) in enumerate(arguments)]
        return [canonical(field, inner) for field, (_, inner) in zip(value, arguments, strict=True)]
    if family == "Map":
        pairs = value.items() if isinstance(value, dict) else [tuple(pair.values()) for pair in value]
        return {str(key): canonical(inner, arguments[1]) for key, inner in reversed(list(pairs))}
    if family.startswith("Float"):
        return (
            "NaN" if math.isnan(float(value)) else struct.pack("f" if family == "Float32" else "d", float(value) + 0.0)
        )
    if family.startswith("DateTime"):
        return datetime.datetime.fromisoformat(value.replace("Z", "+00:00"))
    return value


def random_json(rng, depth):
    """What ClickHouse mostly stores unchanged: no null member, empty object, or array of only nulls."""
    kind = rng.choice(["object", "array", "objects", "scalar", "scalar"] if depth > 0 else ["scalar"])
    if kind == "object":
        return random_object(rng, depth - 1)
    if kind == "objects":
        return [random_object(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    make = rng.choice(
        [
            lambda: rng.randrange(-(2**63), 2**63),
            lambda: rng.randrange(10**6) + 0.25,
            lambda: "x" + 'é"\\'[: rng.randint(0, 3)] * rng.randint(0, 70),
            lambda: rng.random() < 0.5,
        ]
    )
    return (
        make() if kind == "scalar" else [rng.choice([make(), None if i else make()]) for i in range(rng.randint(0, 4))]
    )


def random_object(rng, depth):
    keys = rng.sample(["a", "b", "ab", "a b", "a-", "é", "B", "long_key", *map(str, range(40))], rng.choice([1, 3, 5]))
    return {key: random_json(rng, depth) for key in keys}
