"""The store, under the name that the batch code knows it by."""

from ..common.store import STORE_FOLDER, Store, digest, file_digest, make_folder

__all__ = ["STORE_FOLDER", "Store", "digest", "file_digest", "make_folder"]
