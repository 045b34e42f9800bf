"""The size of a wide rule's tiles and windows, on which its engine and its kernel must agree."""

from typing import NamedTuple

_LEAST_ROW_BITS, _LEAST_COLUMN_BITS = 7, 3  # Smaller tiles are slower on a soup.
_SIDES_PER_RANGE = 8  # A smaller tile would spend most of its time on its margins.


class TileSize(NamedTuple):
    """A tile has 2^`row_bits` rows, and 2^`column_bits` columns of words."""

    range: int
    row_bits: int
    column_bits: int
    margin_columns: int  # A window has so many more than its area.
    left_margin: int  # Over `range`, and such that what a cell sees last is aligned.
    window_rows: int

    @classmethod
    def of(cls, reach: int) -> "TileSize":
        row_bits = max(_LEAST_ROW_BITS, (_SIDES_PER_RANGE * reach - 1).bit_length())
        column_bits = max(_LEAST_COLUMN_BITS, row_bits - 6)
        window_rows = 8 * (2**row_bits + 2 * reach + 7 >> 3 | 1)  # An odd number of cache lines.
        margin = 2 * reach // 64 + 1
        return cls(reach, row_bits, column_bits, margin, 64 * margin - reach, window_rows)

    @property
    def rows(self) -> int:
        """Those that are stored, with a cache line to spare so that columns share no cache set."""
        return (1 << self.row_bits) + 8

    @property
    def window_columns(self) -> int:
        return (1 << self.column_bits) + self.margin_columns
