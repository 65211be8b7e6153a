"""Print figures against their targets."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Result(NamedTuple):
    name: str
    measured: str
    target: str
    met: bool


def at_most(name: str, value: float, limit: float, unit: str = "") -> Result:
    return Result(name, f"{value:.3g} {unit}".strip(), f"at most {limit:g} {unit}".strip(), value <= limit)


def at_least(name: str, value: float, limit: float, unit: str = "") -> Result:
    return Result(name, f"{value:.3g} {unit}".strip(), f"at least {limit:g} {unit}".strip(), value >= limit)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(header), *([f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(f"\n{title}")
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip(), flush=True)


def report(title: str, results: Sequence[Result]) -> int:
    """Print the results, and return the benchmark's exit status: 0 if every target is met."""
    rows = [(each.name, each.measured, each.target, "met" if each.met else "MISSED") for each in results]
    print_table(title, ("figure", "measured", "target", ""), rows)
    return int(not all(each.met for each in results))
