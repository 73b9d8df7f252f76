"""Data frames of any library, understood as files are. The table libraries load only when a frame is given."""

from typing import Any

from closedform.numeric.data.results import CountData, GroupData

_LIBRARIES = {"pandas", "polars", "pyarrow", "modin", "cudf", "narwhals"}
_KINDS = ("Frame", "Series", "Table", "ChunkedArray")  # Their other classes are plain arrays, or no data.


def is_frame(data: Any) -> bool:
    """Whether this is a data frame or a series."""
    kinds = (kind for kind in type(data).__mro__ if kind.__module__.partition(".")[0] in _LIBRARIES)
    return any(kind.__name__.endswith(_KINDS) for kind in kinds)


def frame_groups(frame: Any) -> GroupData:
    """The groups of a data frame in long, wide or summary form."""
    from closedform.numeric.data.frame_cells import opened_frame
    from closedform.numeric.data.groups import groups_in

    with opened_frame(frame, "read_groups") as table:
        return groups_in(table)


def frame_counts(frame: Any) -> CountData:
    """The raw values or the frequency table in a data frame."""
    from closedform.numeric.data.counts import counts_in
    from closedform.numeric.data.frame_cells import opened_frame

    with opened_frame(frame, "read_counts") as table:
        return counts_in(table)
