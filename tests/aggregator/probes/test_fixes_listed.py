"""Each place where a probe words a Fix has a test marked `fix`, which follows it."""

import ast
import re
from collections import Counter

from tests.support.fleet import SOURCE_ROOT

PACKAGE = SOURCE_ROOT / "fleetmem"
PROBES = ("host/checks/*.py", "host/doctor.py", "aggregator/probes/**/*.py", "cli/*/verify.py")


def fixes_in(path):
    calls = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)]
    return sum(getattr(call.func, "id", "") in ("fail", "warn", "Result") for call in calls)


def test_every_fix_is_followed_by_a_test():
    paths = [path for pattern in PROBES for path in PACKAGE.glob(pattern)]
    printed = Counter({f"{path.parent.name}.{path.stem}": fixes_in(path) for path in paths})
    printed["host.doctor"] -= 1  # where it passes on the aggregator's results
    tests = "".join(path.read_text() for path in (SOURCE_ROOT.parent / "tests").rglob("test_*.py"))
    followed = Counter(re.findall(r'mark\.fix\("([\w.]+)"\)', tests))
    assert not printed - followed
    assert set(followed) <= set(+printed)
