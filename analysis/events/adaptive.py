"""The default detector."""

import numpy as np

from .kinematics import Trace
from .table import SACCADE, give_sweeps_to_blinks, label_losses, paint
from .velocity_acceleration import velocity_acceleration


def adaptive(trace: Trace, *, pursuit: bool = True) -> np.ndarray:
    """A label for each sample. Without `pursuit`, as for still pictures, all slow movement is fixation."""
    labels = label_losses(trace)
    paint(labels, velocity_acceleration(*trace[:3], speed=35), SACCADE)
    give_sweeps_to_blinks(trace, labels)
    return labels
