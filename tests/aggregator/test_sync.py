"""Hosts sync to a real aggregator through the system's ssh."""

from tests.support import stores
from tests.support.fleet import modification_times


def test_three_hosts_sync_at_once_and_a_second_sync_changes_nothing(served):
    hosts = [served.add_host(name) for name in ("desk", "laptop", "nas")]
    for host, samples in zip(
        hosts, (["claude-code"], ["codex", "gemini-cli"], ["opencode"]), strict=True
    ):
        for sample in samples:
            stores.copy_sample(sample, host.home)
        stores.AntigravityTranscript(host.home).prompt(f"Is {host.name} up?").reply("Yes.")
    running = [host.start("sync") for host in hosts]
    assert [(process.communicate()[1], process.returncode)[1] for process in running] == [0, 0, 0]

    expected = [session for host in hosts for session in host.scan()]
    assert len(served.session_notes()) == len(expected) > 10
    for session in expected:
        assert len(served.session_notes_of(session["id"])) == 1

    before = modification_times(served.vault)
    for host in hosts:
        assert "0 sessions sent" in host.sync().stdout
        assert modification_times(served.vault) == before
        for note in served.vault.rglob("*.md"):
            assert (host.replica / note.relative_to(served.vault)).read_bytes() == note.read_bytes()
