"""Golly's extended RLE: comments and a header, then runs of cells."""

from incubator.formats.rle.reader import claims, ends_whole, read, resembles, split
from incubator.formats.rle.writer import write

__all__ = ["claims", "ends_whole", "read", "resembles", "split", "write"]
