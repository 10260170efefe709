import sys

import psutil
import pytest

from oculab.hardware.priority import raised_priority


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has classes, not nice values")
@pytest.mark.parametrize(
    ("start", "allowed", "during", "said"),
    [(0, -20, -15, "raised"), (0, -5, -5, "raised"), (0, 0, 0, "normal"), (10, -20, 10, "normal")],
)
def test_priority_rises_as_far_as_allowed_and_returns(monkeypatch, start, allowed, during, said):
    values = [start]

    def nice(_, value=None):
        if value is not None and value < allowed:
            raise psutil.AccessDenied
        values.append(values[-1] if value is None else value)
        return values[-1]

    monkeypatch.setattr(psutil.Process, "nice", nice)
    with raised_priority() as priority:
        assert (values[-1], priority) == (during, said)
    assert values[-1] == start
