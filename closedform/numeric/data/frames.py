"""Data frames of any library, understood as files are. The table libraries load only when a frame is given."""

from typing import Any

from closedform.numeric.data.results import CountData, GroupData

_LIBRARIES = {"pandas", "polars", "pyarrow", "modin", "cudf", "narwhals"}


def is_frame(data: Any) -> bool:
    """Whether this is a data frame or a series."""
    return any(kind.__module__.partition(".")[0] in _LIBRARIES for kind in type(data).__mro__)


def frame_groups(frame: Any) -> GroupData:
    """The groups of a data frame in long, wide or summary form."""
    from closedform.numeric.data.frame_cells import frame_table
    from closedform.numeric.data.groups import groups_in

    return groups_in(frame_table(frame))


def frame_counts(frame: Any) -> CountData:
    """The raw values or the frequency table in a data frame."""
    from closedform.numeric.data.counts import counts_in
    from closedform.numeric.data.frame_cells import frame_table

    return counts_in(frame_table(frame))
