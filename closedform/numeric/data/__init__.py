"""Users' tables understood: from cells to the groups or counts that the procedures take."""

from closedform.numeric.data.frames import frame_counts, frame_groups, is_frame
from closedform.numeric.data.results import CountData, GroupData

__all__ = ["CountData", "GroupData", "frame_counts", "frame_groups", "is_frame"]
