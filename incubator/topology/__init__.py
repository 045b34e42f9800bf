"""The surfaces that patterns live on."""

from incubator.topology.topology import PLANE, GridRequest, Topology, kind_named

__all__ = ["PLANE", "GridRequest", "Topology", "kind_named"]
