import pytest

from fleetmem.core.guards.guard import Guard
from fleetmem.core.guards.stopping import fault_of, stopping

KNOWN = {"nas": ["10.0.0.5", "storage", "127.0.0.1"], "desk": ["10.0.0.9"], "backup@nas": []}
DESTROY = "zfs destroy *"

RUNNING = [
    "zfs destroy",
    "zfs  destroy -r 'tank/my data' 2>&1 >/dev/null",
    "LC_ALL=C /usr/sbin/zfs \\\n destroy tank",
    "\\zfs 'destroy' tank; z\"f\"s list",
    "cd / && zfs list | tail -1 || zfs destroy a &",
    "if true; then (zfs destroy a); fi",
    "case $a in b) zfs destroy a;; esac",
    "function drop { zfs destroy $1; }; drop a",
    "sudo -u root -- env A=1 timeout -k 5 30 nice -n 5 nohup zfs destroy a",
    "bash -euo pipefail -c \"sudo sh -c 'zfs destroy a'\"",
    "su - root -c 'zfs destroy a'",
    "runuser -u root -- zfs destroy a",
    "flock /run/lock -c 'zfs destroy a'",
    "eval 'zfs destroy a'",
    "trap 'zfs destroy a' EXIT",
    'echo "gone: $(zfs destroy a)"',
    "a=`zfs destroy a`",
    "$(which zfs) destroy a",
    'Z=/sbin/zfs; DO="$Z destroy"; $DO a',
    "for verb in list destroy; do zfs $verb a; done",
    "zfs list -H | xargs -n1 zfs destroy",
    "find /a -name b -exec ls {} + -exec zfs destroy {} \\;",
    "docker compose -f a.yml exec -u root app sh -c 'zfs destroy a'",
    "pct exec 101 -- zfs destroy a",
    "tmux new -d -s work 'zfs destroy a'",
    "bash <<'EOF'\nset -e\nzfs destroy a\nEOF",
    "sudo -i <<-EOF\r\n\tzfs destroy a\r\n\tEOF\r\n",
    "sh -s one <<< 'zfs destroy a'",
    "cat <<EOF | tee log | sudo bash\nzfs destroy a\nEOF",
    "cat > notes.md <<EOF\nIt runs `zfs destroy a`\nEOF",
    "echo 'zfs destroy a' |\n sh",
    "printf '%s\\n' 'cd /' 'zfs destroy a' | bash",
    "{ echo 'cd /'; echo 'zfs destroy a'; } | bash",
    "(echo 'zfs destroy a'; echo exit) | bash",
    "bash -c \"$(cat <<'EOF'\nzfs destroy a\nEOF\n)\"",
    "bash -c $'cd /\\nzfs destroy a'",
    "cat > big <<'EOF'\n" + "some words\n" * 20_000 + "EOF\nzfs destroy a",
]
MENTIONING = [
    "zfs list destroy",
    "zfs destroyed; myzfs destroy a",
    "echo zfs destroy a",
    "sudo grep -r 'zfs destroy' /etc # ; zfs destroy a",
    "git commit -m 'Never; zfs destroy a && $(zfs destroy a)'",
    "git commit -m \"$(cat <<'EOF'\nzfs destroy a\nEOF\n)\"",
    "cat > a.sh <<EOF\nzfs destroy a \\$(zfs destroy a)\nEOF",
    "cat > notes.md <<'EOF'\n`zfs destroy a`\nEOF",
    "sh -c 'cat > a.sh' <<EOF\nzfs destroy a\nEOF",
    "bash install.sh <<< 'zfs destroy a'",
    "echo 'zfs destroy a' | sudo tee a.sh; echo 'zfs destroy a' || sh",
    "echo 'zfs destroy a'; echo ls | sh",
    "fleetmem add-lesson 'Never zfs destroy a' --guard 'zfs destroy *' --on nas",
    "man zfs destroy; sudo -l zfs destroy a; bash -n -c 'zfs destroy a'",
    "alias drop='zfs destroy'; DO='zfs destroy a'",
]


def stops(pattern, command, on="", host="desk"):
    return bool(stopping([Guard(pattern, on)], command, host, None, KNOWN))


@pytest.mark.parametrize("command", RUNNING + MENTIONING, ids=lambda command: command[:50])
def test_a_command_is_told_from_a_mention_here_and_over_ssh(command):
    over_ssh = f"ssh nas bash <<'END'\n{command}\nEND"
    assert stops(DESTROY, command) == stops(DESTROY, over_ssh, "nas") == (command in RUNNING)


@pytest.mark.parametrize(
    ("host", "command", "is_on_nas"),
    [
        ("nas", "zfs destroy a", True),
        ("backup@nas", "ssh localhost zfs destroy a", True),
        ("nas", "ssh desk zfs destroy a", False),
        ("desk", "zfs destroy a", False),
        ("desk", "ssh nas ls; zfs destroy a", False),
        ("desk", 'ssh nas "echo $(zfs destroy a)"', False),
        ("desk", "ssh nas 'echo $(zfs destroy a)'", True),
        ("desk", "ssh -p 22 root@NAS.lan. -t 'sudo zfs destroy a'", True),
        ("desk", "sshpass -p x ssh ssh://storage:22 zfs destroy a", True),
        ("desk", "echo 'zfs destroy a' | ssh 10.0.0.5", True),
        ("desk", "ssh 10.0.0.50 zfs destroy a; ssh nas2 zfs destroy a", False),
        ("desk", "ssh nas.example.com zfs destroy a; ssh 127.0.0.1 zfs destroy a", False),
        ("desk", "ssh -J nas pi zfs destroy a; ssh nas ssh pi zfs destroy a", False),
        ("desk", "ssh pi \"ssh nas 'zfs destroy a'\"", True),
        ("desk", "for h in pi nas; do ssh $h <<EOF\nzfs destroy a\nEOF\ndone", True),
    ],
)
def test_a_guard_on_a_machine_holds_there_only(host, command, is_on_nas):
    assert stops(DESTROY, command, "nas", host) == is_on_nas
    assert stops(DESTROY, command, "10.0.0.5", host) == is_on_nas
    assert stops(DESTROY, command, "", host)


@pytest.mark.parametrize(
    ("pattern", "stopped", "passing"),
    [
        ("reboot", "sudo reboot", "reboot --help"),
        ("git * push * --force *", "git -C a push o --force", "git push --force-with-lease"),
        ("rm -rf /tank/*", "rm -rf /tank/a/b", "rm -rf /tanker/a"),
        ("rm -rf '*'", "rm -rf *", "rm -rf a*"),
        ("rm * ~/photos* *", 'rm -r "$HOME/photos"', "rm -r /srv/photos"),
        ("rm * ${HOME}/photos *", "rm -r /Users/me/photos", "rm -r /home/me/old/photos"),
        ("rm -rf ~", "rm -rf /root", "rm -rf /rootfs"),
        ("rm -rf /home/me/a", "rm -rf /home/me/a", "rm -rf /home/you/a"),
        ("halt", "mosh -p 60001 nas -- sudo halt", "mosh halt"),
        ("mkfs.* *", "/sbin/mkfs.ext4 /dev/sda", "mkfs /dev/sda."),
        ("rm * '/my disk' *", "rm -r /my\\ disk", "rm -r /my disk"),
        ("./deploy.sh *", "bash bin/deploy.sh prod", "cat deploy.sh"),
        ("pip install *", "uv run python -m pip install a", "pip show install"),
        ("sudo rm *", "sudo -u www sh -c 'rm a'", "sudo ls; rm a"),
        ("ssh nas reboot", "ssh -t me@nas 'sync; reboot'", "ssh pi reboot nas"),
    ],
)
def test_a_pattern_is_the_words_of_a_command(pattern, stopped, passing):
    assert stops(pattern, stopped) and not stops(pattern, passing)


def test_a_copy_reaches_its_machine_and_one_that_is_not_enrolled_goes_by_its_name():
    assert stops("rsync * --delete *", "rsync -a --delete a/ storage:/b", "nas")
    assert not stops("rsync * --delete *", "rsync -a --delete nas/ pi:/b", "nas")
    assert stops("reboot", "ssh admin@router.lan reboot", "Router")


def test_a_projects_guard_holds_in_it_only_and_a_refusal_comes_before_a_question():
    asking, of_lab = Guard("zfs *", asks=True), Guard(DESTROY, project="lab")
    assert stopping([asking, of_lab], "zfs destroy a", "desk", "lab", {}) == [of_lab, asking]
    assert stopping([asking, of_lab], "zfs destroy a", "desk", "web", {}) == [asking]


@pytest.mark.parametrize(
    "pattern",
    [
        "",
        "*",
        "* destroy",
        "'' a",
        "--force *",
        "/bin/*",
        "A=1 *",
        "$X a",
        "a | sh",
        "a 'b",
        "a\nb",
    ],
)
def test_an_invalid_pattern_has_a_fault_and_stops_nothing(pattern):
    assert fault_of(Guard(pattern))
    assert not stops(pattern, pattern) and not stops(pattern, "zfs destroy")
