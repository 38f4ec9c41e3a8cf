"""Tells from the ids of a sweep's cases what it varies, and so what its plot's x axis is."""

from __future__ import annotations

import enum
import math
import re

from assay_reports.results import Device, Row

OPERAND = re.compile(r"; \w=(\w+)\[(\d{1,15}(?:,\d{1,15})*)\]((?::\w+)*)")
SIMILAR_SIZE_FACTOR = 4


class Axis(enum.Enum):
    SIZE = enum.auto()
    ASPECT = enum.auto()
    VARIANT = enum.auto()


def extents_of(row: Row) -> list[int]:
    found = OPERAND.search(row.case)
    return [int(extent) for extent in found[2].split(",")] if found else []


def aspect_of(row: Row) -> float:
    """The first operand's aspect ratio: its first extent divided by its last."""
    extents = extents_of(row)
    return extents[0] / extents[-1] if extents and all(extents) else 1


def _traits(row: Row) -> tuple[str, str]:
    operands = OPERAND.findall(row.case)
    words = " ".join(word for _, _, words in operands for word in words.split(":") if word)
    return operands[0][0] if operands else "", words or "dense"


def variants_of(rows: list[Row]) -> list[str]:
    """A label for each row: its dtype, its layout or both, whichever vary among the rows."""
    traits = [_traits(row) for row in rows]
    differing = [i for i in range(2) if len({each[i] for each in traits}) > 1]
    return [" ".join(each[i] for i in differing) for each in traits]


def _axis_within(rows: list[Row]) -> Axis:
    if len(set(variants_of(rows))) == len(rows):
        return Axis.VARIANT
    sizes = [math.prod(extents_of(row)) for row in rows]
    sizes_are_similar = max(sizes) <= SIMILAR_SIZE_FACTOR * min(sizes)
    return (
        Axis.ASPECT
        if sizes_are_similar and len(set(map(aspect_of, rows))) == len(rows)
        else Axis.SIZE
    )


def rows_of(device: Device, sweep: str) -> list[Row]:
    return [row for row in device.timed if row.sweep == sweep and row.bytes]


def axis_of(devices: list[Device], sweep: str) -> Axis:
    """The sweep's x axis. It is judged per device, since devices may run different sizes."""
    curves = [rows_of(device, sweep) for device in devices]
    axes = {_axis_within(rows) for rows in curves if len(rows) > 1}
    return axes.pop() if len(axes) == 1 else Axis.SIZE
