"""A squarified treemap: Bruls, Huizing and van Wijk's layout, which keeps each box near a square."""

from collections.abc import Sequence
from typing import NamedTuple


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def squarify(sizes: Sequence[float], width: float, height: float) -> list[Box]:
    """A box for each size, with an area in proportion. The sizes are above 0, largest first."""
    scale = width * height / sum(sizes) if sizes else 0
    areas = [size * scale for size in sizes]
    free, boxes, start = Box(0, 0, width, height), [], 0
    while start < len(areas):
        side, end = max(min(free.width, free.height), 1e-9), start + 1
        while end < len(areas) and _worst(areas[start : end + 1], side) <= _worst(areas[start:end], side):
            end += 1
        thickness, offset = sum(areas[start:end]) / side, 0.0
        wide = free.width >= free.height
        for length in (area / thickness for area in areas[start:end]):
            column, row = (
                Box(free.x, free.y + offset, thickness, length),
                Box(free.x + offset, free.y, length, thickness),
            )
            boxes.append(column if wide else row)
            offset += length
        free = (
            Box(free.x + thickness, free.y, free.width - thickness, free.height)
            if wide
            else Box(free.x, free.y + thickness, free.width, free.height - thickness)
        )
        start = end
    return boxes


def _worst(row: Sequence[float], side: float) -> float:
    """The aspect ratio of the thinnest box, if these lay along one side."""
    thickness_squared = (sum(row) / side) ** 2
    return max(row[0] / thickness_squared, thickness_squared / row[-1])
