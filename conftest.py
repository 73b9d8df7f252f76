"""The tests get a cache of their own: some spoil a formula on purpose, and its code must never reach a user's cache."""

import os
import tempfile


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # Parallel workers inherit the folder.
        folder = tempfile.TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        os.environ["CLOSEDFORM_CACHE"] = folder.name
