"""One reader and one writer for every command. Cells are text from end to end, so they come back as typed."""

from molflow.tables.chunk import Chunk
from molflow.tables.names import find_column
from molflow.tables.opening import as_chunk, open_arguments, open_table, reopen_table
from molflow.tables.table import Bookmark, Table

__all__ = ["Bookmark", "Chunk", "Table", "as_chunk", "find_column", "open_arguments", "open_table", "reopen_table"]
