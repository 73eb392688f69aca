from contextlib import closing

from fleetmem.core import files
from fleetmem.core.home import host_path
from fleetmem.host.replica.store import ReplicaStore


def test_our_own_write_is_not_taken_for_an_edit_after_two_kills_in_a_row():
    with closing(ReplicaStore()) as store:
        store.expect({"Meta/a.md": b"one"})
        files.write_atomic(host_path("replica", "Meta/a.md"), b"one")  # and killed before recording
        store.expect({"Meta/a.md": b"two"})  # and killed before writing
        store.expect({"Meta/a.md": b"three"})
        assert store.set_aside == []
