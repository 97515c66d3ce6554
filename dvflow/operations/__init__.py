"""Work that spans the features: what the commands, the sensors and the report ask of a vault."""

from dvflow.operations.workspace import Workspace

__all__ = ["Workspace"]
