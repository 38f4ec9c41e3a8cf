"""Turns a case's tree into calls of a library. No text is ever evaluated."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from assay_adapter.library import Library, Operands
from assay_adapter.protocol import Message, UnsupportedError

Step = Callable[[Operands], Any]

CONSTRUCTORS = {"arange", "asarray", "empty", "eye", "full", "linspace", "ones", "zeros"}
RULES = json.loads((Path(__file__).parents[2] / "suites/rules/advisories.json").read_text())
STANDARD = {name for group in RULES["functions"] for name in group["names"]}
# The names that mean the same in a library, and which of its results to take. Others of assay's
# names, such as `select` and `cross`, mean something else there.
EXTRAS: dict[str, tuple[str, int | None]] = {
    **{name: (name, None) for name in ("angle", "cbrt", "dot", "erf", "erfc", "exp2", "exp10")},
    **{name: (name, None) for name in ("fmax", "fmin", "fmod", "ldexp", "rsqrt")},
    "lgamma": ("lgamma gammaln", None),
    "tgamma": ("gamma", None),
    "frexp_fraction": ("frexp", 0),
    "frexp_exponent": ("frexp", 1),
    "modf_fraction": ("modf", 0),
    "modf_whole": ("modf", 1),
}
# array-api-compat computes these itself, which would hide the library's results behind its own.
MENDED_BY_COMPAT = {"round", "sign"}
RANDOM = {"random", "standard_normal", "integers"}
LITERALS: dict[str, Callable[[Message], Any]] = {
    "bool": lambda node: node["value"] != "0",
    "int": lambda node: int(node["value"]),
    "float": lambda node: float(node["value"]),
    "complex": lambda node: complex(float(node["value"]), float(node["imag"])),
    "none": lambda node: None,
    "ellipsis": lambda node: ...,
    "string": lambda node: node["name"],
}
GATHERED: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "list": tuple,
    "slice": lambda items: slice(*items),
    "index": lambda items: items[0][items[1] if len(items) == 2 else tuple(items[1:])],
}


def written_operand(root: Message) -> str | None:
    target = root["items"][0] if root.get("name") == "assign" else {}
    return target["name"] if target.get("kind") == "operand" else None


def _function(library: Library, name: str, *, in_place: bool) -> Callable[..., Any]:
    xp = library.xp
    if name == "assign":
        return lambda x, key, value: library.assign(x, key, value, in_place=in_place)
    if name == "transpose":
        return lambda x, axes=None: xp.permute_dims(
            x, tuple(range(x.ndim))[::-1] if axes is None else axes
        )
    if name in RANDOM:
        raise UnsupportedError(
            "random numbers are checked against libassay's own streams; "
            "only a whole `random` or `standard_normal` can be timed"
        )
    found: Callable[..., Any] | None = getattr(xp, name, None) if name in STANDARD else None
    if name in MENDED_BY_COMPAT:
        found = library.unmended(name)
    if name == "nrm2":
        found = xp.linalg.vector_norm
    spellings, member = EXTRAS.get(name, ("", None))
    for place in library.extras:
        for spelling in spellings.split():
            found = found or getattr(place, spelling, None)
    if found is None:
        raise UnsupportedError(f"{library.title} has no {name}")
    function = found
    return function if member is None else lambda x: function(x)[member]


def _call(library: Library, node: Message, *, is_root: bool) -> Step:
    name, items = node["name"], node["items"]
    function = _function(library, name, in_place=is_root and bool(written_operand(node)))
    positional = [translate(library, item) for item in items if "keyword" not in item]
    named = {item["keyword"]: translate(library, item) for item in items if "keyword" in item}
    placing = library.placing if name in CONSTRUCTORS else {}
    return lambda operands: function(
        *[step(operands) for step in positional],
        **{keyword: step(operands) for keyword, step in named.items()},
        **placing,
    )


def translate(library: Library, node: Message, *, is_root: bool = False) -> Step:
    """All look-ups happen here, and so outside any timing."""
    kind = node["kind"]
    if kind == "call":
        return _call(library, node, is_root=is_root)
    if kind == "operand":
        letter = node["name"]
        return lambda operands: operands[letter]
    if kind in GATHERED:
        steps = [translate(library, item) for item in node["items"]]
        return lambda operands: GATHERED[kind]([step(operands) for step in steps])
    value = library.dtype(node["name"]) if kind == "dtype" else LITERALS[kind](node)
    return lambda operands: value
