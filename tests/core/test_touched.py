from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetmem.core.touched import shell, targets
from fleetmem.core.touched.programs import program_of

REACHING = {
    "ssh -p 2222 admin@nas 'btrfs scrub start /'": "nas",
    "/usr/bin/ssh -4tt -p2222 -l admin NAS.lan. uptime": "nas.lan",
    "ssh -i ~/.ssh/pi -o 'ProxyCommand ssh -W %h:%p gate' -- nas": "nas",
    "ssh -J gate -vL 8080:pi:80 nas -p 22 ls -G": "nas",
    "ssh me@corp@192.168.1.20": "192.168.1.20",
    "ssh ssh://admin@nas:2222": "nas",
    "ssh ssh://[FD00::20]:22 && ssh root@fe80::1%eth0": "fd00::20 fe80::1",
    "sudo -u backup env -u X A=1 timeout -k 5 30s nice -n 5 ssh nas ls": "nas",
    "SSHPASS=x sshpass -p ssh ssh switch": "switch",
    "tar c . | ssh nas 'tar x' && (cd /; ssh pi ls) || { ssh nas ls; }": "nas pi",
    'echo "up: $(ssh nas uptime)" `ssh pi id`': "nas pi",
    "diff <(ssh nas cat a) <(ssh pi cat a)": "nas pi",
    "2>/dev/null ssh >log 2>&1 nas<in": "nas",
    "ssh \\\n  -p 22 \\\r\n  nas\r\n": "nas",
    "if ! ssh nas true; then ssh 'p'\"i\" reboot; fi": "nas pi",
    "ssh nas bash <<-'EOF' | tee log\n\tssh pi it's\n\tEOF\nssh pve ls": "nas pi pve",
    "# it's time\necho $((1<<2)) a#b\nssh nas <<< 'ssh pi'": "nas pi",
    "bash -o pipefail -lc 'ssh nas ls'": "nas",
    "watch -n 5 'ssh nas df'": "nas",
    "ssh pve 'sudo rsync -a /a nas:/b; echo ssh pi'": "pve nas",
    'for h in nas pi; do ssh "root@${h}.lan" uptime; done': "nas.lan pi.lan",
    'H=nas; SSH="ssh -p 22 $H"; $SSH ls': "nas",
    "scp -P 22 -o ProxyJump=gate:22 ./a:b admin@nas:/srv pi:": "nas pi",
    "scp a 'me@[fd00::20]:/a@b:c' scp://pi:22/a": "fd00::20 pi",
    "rsync -ave 'ssh -J gate' --chown www:www --usermap=a:b a/ nas:b --exclude x:y": "nas",
    "rsync nas::media . ; rsync rsync://me@pi:873/a .": "nas pi",
    "sftp -b batch -P 22 me@nas:/srv; sftp pi": "nas pi",
    "ssh-copy-id -i key.pub -p 22 me@nas; ssh-copy-id -i pi": "nas pi",
}
MENTIONING = [
    "ls -la",
    "echo ssh nas",
    "grep -r 'ssh nas' . # ; ssh nas",
    'git commit -m "Fix; ssh nas && scp a nas:"',
    "git commit -m \"$(cat <<'EOF'\nIt's (done)\nssh nas\nEOF\n)\"",
    "cat > a.sh <<EOF\nssh nas\nEOF",
    "echo '$(ssh nas)' \"\\$(ssh nas)\" $'it\\'s; ssh nas' \\; ssh nas",
    "sudo systemctl restart ssh nas",
    "sudo apt install rsync nas:amd64",
    "packages=(ssh nas)",
    "command -v ssh rsync",
    "bash -n -c 'ssh nas'; bash ssh nas",
    "ssh-keygen -R nas; ssh-keyscan nas",
    "ssh -G nas; ssh -V; ssh -Q cipher; ssh -O exit nas; ssh -p; ssh",
    "rsync -a /mnt/nas/ nas/ ./nas:1",
    "ssh $HOST ls; ssh $(cat hosts) ls; xargs -I{} ssh {} ls",
    "H=nas ssh $H",
]
PIECES = ["ssh", "scp", "sudo", "bash -c", "for a in", "a=", "$a", "$(", "<<", "[", "@", "://"]
PIECES += [*" \t\r\n'\"`\\()#;|&<>-:$", "nas"]


@pytest.mark.parametrize(("command", "hosts"), REACHING.items())
def test_a_command_is_filed_under_the_machines_it_reaches(command, hosts):
    assert targets(command) == hosts.split()


@pytest.mark.parametrize("command", MENTIONING)
def test_a_mention_reaches_nothing(command):
    assert targets(command) == []


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_whatever_follows_a_command_cannot_hide_it(rest):
    assert targets(f"ssh pi ls\n{rest}")[0] == "pi"


@pytest.mark.parametrize(
    "unit", ["(", '"$(', "eval ", "a=$a$a;", "sudo ", " ", "for a in $a $a;eval $a ssh "]
)
def test_a_hostile_command_takes_bounded_work(unit):
    assert targets("ssh pi;a=ssh;" + unit * 2000)[0] == "pi"


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("sudo -u postgres psql -l", "psql"),
        ("sudo --user postgres -- /usr/bin/psql", "psql"),
        ("doas -u www nice -n 5 php cron.php", "php"),
        ("env -u DISPLAY LANG=C timeout -s KILL 1.5m restic check", "restic"),
        ("PGHOST=db PGOPTIONS='-c a=b' psql", "psql"),
        ("TAG=$(git describe) make", "make"),
        ("cd '/srv/my app' && cd web; ./run.sh | tail", "run.sh"),
        ('(cd "$(git rev-parse --show-toplevel)" && make)', "make"),
        ("# list them\nN=3; flock /run/lock 7z l a.7z", "7z"),
        ("watch -n 5 'df -h'", "df"),
        ("tailscale status", "tailscale"),
        ("command -v docker", "command"),
        ("sudo -l", "sudo"),
        ("env | sort", "env"),
        ("cd /srv", "cd"),
        ("$(which python) -V", ""),
        ("A=1", ""),
        ("", ""),
    ],
)
def test_the_program_is_found_behind_its_wrappers(command, program):
    assert program_of(command) == program


PIECES = st.sampled_from(
    [*"a2é-=~ \t\r\n\xa0|&;<>()`'\"\\#${}", "<<", "$(", "cat ", "echo ", "a b "]
)


@settings(max_examples=500)
@given(st.lists(PIECES, max_size=16).map("".join))
def test_bare_words_taken_at_once_are_those_read_one_by_one(script):
    def read():
        return [(each.words, each.input, each.writes) for each in shell.commands(script)]

    at_once = read()
    with mock.patch.object(shell, "_BARE_WORDS", "(?!)"):
        assert read() == at_once
