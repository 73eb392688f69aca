import pytest

from fleetmem.core import mounts
from fleetmem.core.errors import FleetmemError


@pytest.mark.parametrize("kind", ["nfs4", "cifs"])
def test_state_on_a_share_is_refused_with_a_remedy(tmp_path, monkeypatch, kind):
    table = tmp_path / "mounts"
    table.write_text(
        f"/dev/a / ext4 rw 0 0\nnas:/x /mnt/my\\040share {kind} rw 0 0\n"
        "/dev/b /mnt/my\\040share/local ext4 rw 0 0\n"
    )
    monkeypatch.setattr(mounts, "MOUNT_TABLE", str(table))
    with pytest.raises(FleetmemError, match="local disk"):
        mounts.require_local_disk("/mnt/my share/fleetmem")
    mounts.require_local_disk("/mnt/my share/local/fleetmem")
    mounts.require_local_disk("/mnt/my shared")
