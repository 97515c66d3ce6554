"""Microsoft Fabric, for which dvflow only writes scripts."""

from dvflow.engines.backend import Backend
from dvflow.engines.fabric.dialect import FabricDialect

BACKEND = Backend(FabricDialect)
