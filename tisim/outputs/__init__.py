"""What a run leaves behind, and shows while it goes."""

from tisim.outputs.files import LogFile, Output, Trajectory
from tisim.outputs.log import Log

__all__ = ["Log", "LogFile", "Output", "Trajectory"]
