"""Bill Gosper's HashLife: a square's future is worked out once, and then remembered.

The result of a node of level k is its middle, of level k - 1, up to 2^(k - 2) generations later.
Nine overlapping squares of half its size give nine results, and those give four more, which tile
the middle. At level 5 the rule's own kernel does the work.
"""

from incubator.engines.hashlife.engine import HashLife

__all__ = ["HashLife"]
