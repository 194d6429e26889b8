"""What keeps the tests quick."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def pytest_configure():
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def pytest_collection_finish():
    """The libraries' objects live as long as the run, so the collector need not scan them again and again."""
    gc.freeze()
