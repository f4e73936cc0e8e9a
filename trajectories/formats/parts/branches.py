"""Chats in which editing a message starts a new branch."""

from trajectories.formats.parts.format import Record
from trajectories.formats.parts.values import as_name


def branch_to(leaf: str, nodes: Record, parent_key: str) -> list[Record]:
    """The nodes from the root down to `leaf`."""
    unvisited = dict(nodes)
    branch = []
    while isinstance(node := unvisited.pop(leaf, None), dict):
        branch.append(node)
        leaf = as_name(node.get(parent_key))
    return branch[::-1]
