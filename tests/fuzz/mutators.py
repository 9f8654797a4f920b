"""Boundary values, and mutators that insert them into JSON, text and bytes."""

import json
import re

NUMBERS = [
    *["0", "-1", "1", "2", "3", "7", "1/3", "-1/2", "0.5", "1e-30", "64", "1000", "100000", "2147483648"],
    *["1e30", "1e400", "-1e400", "1e-400", "1e5000", "1e-5000", "1e99999", "2^-300000", "1e999999999"],
    *["9^99999999", "1^999999999999", "0^-1", "1/0", "0e999999", "9" * 5000, "nan", "inf", "1_0", "\u0663"],
]

# As JSON text, since Python cannot write the deepest of them.
VALUES = [
    *["null", "true", "0", "-1", "1.5", '""', '"word"', '"\\ud800\\u0000\\n"', "[]", "{}", '{"a": 1}'],
    *["[[]]", "[null]", "[{}]", "[1]", "[[1]]", "[0, 0]", "[[0, 0], [0]]", json.dumps([1] * 3000)],
    *["1", "40", "1000", "100000", "1e30", "1e-30", "1e400", "1e-400", "-1e5000", "1e-5000", "1e99999"],
    *["1e-99999", "1e999999999", "9" * 5000],
    *["[" * depth + "1" + "]" * depth for depth in (70, 800)],
    '{"a":' * 800 + "1" + "}" * 800,
]
_PLACEHOLDER = "\0hole"


def iter_paths(value, path=()):
    """Yield the path of every entry in the JSON `value`. Of a list, only the first and last are visited."""
    yield path
    if isinstance(value, dict):
        keys = list(value)
    else:
        keys = sorted({0, len(value) - 1}) if isinstance(value, list) and value else []
    for key in keys:
        yield from iter_paths(value[key], (*path, key))


def get_at_path(value, path):
    for key in path:
        value = value[key]
    return value


def replace_at_path(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replace_at_path(value[path[0]], path[1:], new)
    return copy


def dump_with_raw_text(value, path, text):
    """Serialize `value` as JSON, with the raw `text` inserted at `path`."""
    return json.dumps(replace_at_path(value, path, _PLACEHOLDER)).replace(json.dumps(_PLACEHOLDER), text)


def _draw_similar_value(value, rng):
    """Return a mutation of `value` that keeps its type, and so passes the first validators."""
    if isinstance(value, list) and value:
        i = rng.randrange(len(value))
        return rng.choice([value[:i] + value[i + 1 :], [*value, value[i]], value[::-1], value[:1], [value]])
    if isinstance(value, dict) and value:
        removed_key = rng.choice(list(value))
        return {key: item for key, item in value.items() if key != removed_key}
    if isinstance(value, bool):
        return not value
    if isinstance(value, str) and re.search("[a-z]", value):
        return mutate_text(value, rng)
    return rng.choice(NUMBERS[:10] if rng.random() < 0.6 else NUMBERS)


def mutate_json(value, rng, root_paths=((),)):
    """Serialize `value` as JSON, after one to three mutations below `root_paths`."""

    def draw_path():
        start = rng.choice(root_paths)
        return rng.choice(list(iter_paths(get_at_path(value, start), start)))

    for _ in range(rng.choice([0, 0, 0, 1, 2])):
        path = draw_path()
        if path not in root_paths:
            value = replace_at_path(value, path, _draw_similar_value(get_at_path(value, path), rng))
    path = draw_path()
    text = (
        rng.choice(VALUES)
        if rng.random() < 0.3
        else json.dumps(_draw_similar_value(get_at_path(value, path), rng))
    )
    return dump_with_raw_text(value, path, text)


def mutate_text(text, rng, extra_tokens=()):
    """Return `text` after one to three token mutations, which may insert `extra_tokens`."""
    tokens = re.findall(r"[0-9.]+|\w+|\s+|.", text) or [""]
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        i = rng.randrange(len(tokens))
        j = min(len(tokens), i + rng.randint(1, 6))
        numbers = [k for k, token in enumerate(tokens) if token[:1].isdigit()]
        match rng.randrange(8):
            case 0 | 1 | 2 if numbers:
                tokens[rng.choice(numbers)] = rng.choice(NUMBERS)
            case 3:
                tokens[i:j] = [""]
            case 4:
                tokens[i:j] = ["".join(tokens[i:j])[:60] * rng.choice([2, 2, 30, 3000])]
            case 5:
                tokens.insert(i, rng.choice([*"()[]{},;\"'-+*/^=<>#\\\n\r\t\0 \u2212\u00e9\ufeff"]))
            case _:
                tokens[i] = rng.choice([*tokens, *extra_tokens, *extra_tokens])
    return "".join(tokens)


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        i = rng.randrange(len(data) + 1)
        match rng.randrange(6):
            case 0:
                del data[i : rng.choice([i + 1, i + 8, None])]
            case 1:
                data[i:i] = rng.choice([b"\xff" * 9, b"\0", b"\xff\xfe", data[i : i + 20], b"[" * 100_000])
            case _:
                data[i : i + 1] = [rng.choice([0, 1, 127, 128, 255, rng.randrange(256)])]
    return bytes(data)
