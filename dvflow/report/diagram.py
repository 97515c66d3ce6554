"""Lays the model out on a grid, in which every table is to the right of what it reads.

An edge that skips a column crosses it in a lane of its own, and so never runs behind a box. The layout is in rows and
columns, and not in pixels. The browser sizes those to fit the names and the window.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from statistics import fmean

from dvflow.plan.lineage import add_unless_circular
from dvflow.report.tables import Table

_MOST_TABLES = 40  # with more, nobody can follow the edges
_BOX_ROWS = 5  # odd, so that a lane of one row can be level with the middle of a box
_SWEEPS = 6
# In characters.
_UNWRAPPED_NAME = 12
_BOX_PADDING = 3
_GUTTER = 3  # as in diagram.html


@dataclass(eq=False)
class Cell:
    """A table's box, or a lane that carries its edges across a column.

    Attributes:
        readers: The ids of the tables at which the edges through this cell end. For a box, its own id.
        before: The cells of the previous column that have an edge to it. `after` has those of the next.
    """

    table: Table
    is_lane: bool
    readers: list[str] = field(default_factory=list)
    top: int = 0
    before: list[Cell] = field(default_factory=list, repr=False)
    after: list[Cell] = field(default_factory=list, repr=False)

    @property
    def height(self) -> int:
        return 1 if self.is_lane else _BOX_ROWS

    @property
    def middle(self) -> float:
        return self.top + self.height / 2


@dataclass
class Diagram:
    columns: list[list[Cell]]

    @property
    def height(self) -> int:
        return max(cell.top + cell.height for column in self.columns for cell in column)

    @property
    def least_column_widths(self) -> list[int]:
        """In characters: enough for a short name on one line, and for a long one on about three."""
        widths = []
        for column in self.columns:
            longest = max(len(cell.table.name) for cell in column if not cell.is_lane)
            widths.append(max(_UNWRAPPED_NAME, longest // 3) + _BOX_PADDING)
        return widths

    @property
    def least_width(self) -> int:
        """In characters. A narrower window gets the list of tables instead."""
        return sum(self.least_column_widths) + _GUTTER * (len(self.columns) - 1)


def diagram_of(tables: Sequence[Table]) -> Diagram | None:
    """Returns None for a model that is empty, or too large to draw."""
    if not 0 < len(tables) <= _MOST_TABLES:
        return None
    parents = _drawn_parents(tables)
    depths = _depths(tables, parents)
    columns: list[list[Cell]] = [[] for _ in range(max(depths.values()) + 1)]
    cells: dict[tuple[str, int], Cell] = {}
    for table in tables:
        box = cells[table.id, depths[table.id]] = Cell(table, is_lane=False, readers=[table.id])
        columns[depths[table.id]].append(box)
    for reader, parent_ids in parents.items():
        for parent in parent_ids:
            previous = cells[parent, depths[parent]]
            for depth in range(depths[parent] + 1, depths[reader]):
                if (parent, depth) not in cells:  # all the edges from one table share a lane
                    cells[parent, depth] = Cell(previous.table, is_lane=True)
                    columns[depth].append(cells[parent, depth])
                    _join(previous, cells[parent, depth])
                previous = cells[parent, depth]
                previous.readers.append(reader)
            _join(previous, cells[reader, depths[reader]])
    _untangle(columns)
    return Diagram(columns)


def _drawn_parents(tables: Sequence[Table]) -> dict[str, list[str]]:
    """What each table reads, less the edges that would close a cycle or that only add clutter."""
    parents: dict[str, list[str]] = {table.id: [] for table in tables}
    # Sources come last, so that a cycle is cut where a source reads the vault.
    for table in sorted(tables, key=lambda table: table.group == "source"):
        reads = table.reads
        if table.group in ("link", "satellite"):  # its source feeds its parent too, and has an edge to that
            reads = [read for read in reads if read.group != "source"]
        add_unless_circular(parents, table.id, [read.id for read in reads])
    return parents


def _depths(tables: Sequence[Table], parents: dict[str, list[str]]) -> dict[str, int]:
    """Each table's column: the one after all that it reads."""
    depths: dict[str, int] = {}
    order = list(TopologicalSorter(parents).static_order())
    for table_id in order:
        depths[table_id] = 1 + max((depths[parent] for parent in parents[table_id]), default=-1)
    # The hubs and all before them move up to their first reader, so that sources and hubs tend to line up.
    movable = {table.id for table in tables if table.group in ("outside", "dedup", "source", "hub")}
    for table_id in reversed(order):
        reader_depths = [depths[reader] for reader in order if table_id in parents[reader]]
        if table_id in movable and reader_depths:
            depths[table_id] = min(reader_depths) - 1
    return depths


def _join(left: Cell, right: Cell) -> None:
    left.after.append(right)
    right.before.append(left)


def _untangle(columns: list[list[Cell]]) -> None:
    """Sweeps right and left, and moves each cell level with its neighbours in the column that was placed before."""
    for _ in range(_SWEEPS):
        for column in reversed(columns):
            _stack(column, {cell: _level_with(cell, cell.after or cell.before) for cell in column})
        for column in columns:
            _stack(column, {cell: _level_with(cell, cell.before or cell.after) for cell in column})
    highest = min(column[0].top for column in columns)
    for column in columns:
        for cell in column:
            cell.top -= highest


def _level_with(cell: Cell, neighbours: list[Cell]) -> float:
    return fmean(neighbour.middle for neighbour in neighbours or [cell])


def _stack(column: list[Cell], wanted_middles: dict[Cell, float]) -> None:
    """Puts each cell where it is wanted. Cells that would overlap form a pile, which is centred on their wishes."""
    column.sort(key=wanted_middles.__getitem__)
    piles: list[list[Cell]] = []
    for cell in column:
        pile = [cell]
        _centre(pile, wanted_middles)
        while piles and piles[-1][-1].top + piles[-1][-1].height > pile[0].top:
            pile = piles.pop() + pile
            _centre(pile, wanted_middles)
        piles.append(pile)


def _centre(pile: list[Cell], wanted_middles: dict[Cell, float]) -> None:
    top = 0
    for cell in pile:
        cell.top = top
        top += cell.height
    shift = round(fmean(wanted_middles[cell] - cell.middle for cell in pile))
    for cell in pile:
        cell.top += shift
