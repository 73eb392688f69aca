import subprocess
import sys

import pytest

from deploy.rollout.archives import CHECKOUT
from tests.support.fleet import free_port


@pytest.mark.parametrize(
    ("name", "keys", "said"),
    [
        ("server.invalid", {"time_zone": "UTC"}, "there is no key 'time_zone'"),
        ("server.invalid", {}, "Replace the example's .invalid names"),
        ("server", {}, "`ssh NAME true`"),
    ],
)
def test_when_no_machine_answers_the_mistake_or_a_remedy_is_named(tmp_path, name, keys, said):
    closed = {"ssh_hostname": "127.0.0.1", "ssh_port": free_port()}
    (tmp_path / "hosts.py").write_text(f"aggregator = [{(name, closed | keys)!r}]\n")
    command = [sys.executable, "-m", "pyinfra", "-y", tmp_path / "hosts.py", "deploy/site.py"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.count(said) == 1
