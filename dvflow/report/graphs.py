"""Lays the model and the units out in columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from dvflow.model.vault import Vault
from dvflow.plan.units import Unit

_ROW, _GUTTER, _CHARACTER, _PADDING = 32, 56, 7.3, 18


@dataclass
class Node:
    label: str
    kind: str
    parents: Sequence[str] = ()
    x: int = 0
    y: int = 0
    width: int = 0


@dataclass
class Graph:
    nodes: dict[str, Node] = field(default_factory=dict)
    width: int = 0
    height: int = 0


def model_graph(vault: Vault) -> Graph:
    nodes = {hub.table: Node(hub.table, "hub") for hub in vault.hubs}
    for feed in (feed for model in vault.all_models for feed in model.link_feeds):
        nodes[feed.link.table] = Node(feed.link.table, "link", sorted({one.hub.table for one in feed.participants}))
    for satellite in (one for model in vault.all_models for one in model.satellites):
        nodes[satellite.table] = Node(satellite.table, "satellite", [satellite.feed.parent.table])
    return _laid_out(nodes)


def unit_graph(units: Sequence[Unit]) -> Graph:
    return _laid_out({unit.id: Node(unit.id, unit.kind, unit.depends_on) for unit in units})


def _laid_out(nodes: dict[str, Node]) -> Graph:
    """`nodes` lists parents first. Each node is put as nearly level with its parents as there is room for."""
    depths: dict[str, int] = {}
    columns: dict[int, list[Node]] = defaultdict(list)
    for label, node in nodes.items():
        depths[label] = 1 + max((depths[parent] for parent in node.parents), default=-1)
        columns[depths[label]].append(node)
    graph = Graph(nodes)
    spread = max(map(len, columns.values()), default=0) / max(len(columns[0]), 1)
    for depth in sorted(columns):
        width = int(max((len(node.label) for node in columns[depth]), default=0) * _CHARACTER) + _PADDING
        for position, node in enumerate(columns[depth]):
            node.y = int(fmean(nodes[parent].y for parent in node.parents) if depth else position * spread * _ROW)
        free = 0
        for node in sorted(columns[depth], key=lambda node: node.y):
            node.x, node.y, node.width = graph.width, max(node.y, free), width
            free = node.y + _ROW
        graph.width, graph.height = graph.width + width + _GUTTER, max(graph.height, free)
    graph.width -= _GUTTER - 2
    return graph
