"""Some rows of a table."""

from dataclasses import dataclass

from molflow.tables.names import find_column


@dataclass(frozen=True)
class Chunk:
    """N records, each with one cell of text for each column.

    Attributes:
        columns: Unique names, without padding.
        rows: The cells as typed.
        lines: Where each record starts in its file, from 1.
        structures: Each record's SMILES, InChI or molblock. None if the table has no structures.
        notes: What was wrong with the shape of each record; empty for most.
        structure_column: The column that `structures` came from. None for the molblocks of an SDF.
    """

    columns: list[str]
    rows: list[list[str]]
    lines: list[int]
    structures: list[str] | None
    notes: list[str]
    structure_column: str | None = None

    def find(self, name: str) -> str:
        """The name of the column that a user calls `name`."""
        return self.columns[find_column(self.columns, name)]

    def column(self, name: str) -> list[str]:
        index = find_column(self.columns, name)
        return [row[index] for row in self.rows]

    def __len__(self) -> int:
        return len(self.rows)
