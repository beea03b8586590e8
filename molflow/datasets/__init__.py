"""Public data sets, cached on disk, and the paper's synthetic ones."""

from molflow.datasets.cache import folder, get, is_cached, path
from molflow.datasets.sources import Dataset, describe, registry

__all__ = ["Dataset", "describe", "folder", "get", "is_cached", "path", "registry"]
