"""Telling a change from a look."""

import tomllib
from fnmatch import fnmatchcase

import pytest

from fleetmem.aggregator.logbook import rules
from fleetmem.aggregator.logbook.effects import HERE, UNNAMED, of_command

CHANGES_NAS = [
    "ssh nas sudo apt-get install -y jq",
    "ssh -p 2222 admin@nas 'systemctl status caddy; sudo systemctl restart caddy'",
    "ssh nas 'cd /srv/media && docker compose -f a.yml up -d'",
    "ssh nas docker restart logs",
    "ssh nas 'echo 1 > notes.txt'",
    "ssh nas '> /var/log/big.log'",
    "ssh nas <<'EOF'\nzfs list\nzfs destroy tank/old\nEOF",
    "ssh nas < setup.sh",
    "cat setup.sh | ssh nas bash",
    "ssh nas ./our-own-tool",
    "ssh nas find /tank -name '*.tmp' -delete",
    "ssh nas 'find /tank -name x -exec rm {} +'",
    "ssh nas docker exec app php occ upgrade",
    "ssh nas ip route add default via 10.0.0.1",
    "scp app.conf nas:/etc/",
    "rsync -av --exclude x site/ nas:www",
    "ssh-copy-id nas",
    "mosh nas -- sudo reboot",
    "ssh nas git remote set-url origin x",
    "ssh nas git -C /srv/app branch -D old",
    "ssh nas sudo hdparm -S 120 /dev/sda",
    "ssh nas \"mysql -e 'select 1; drop table t'\"",
    "ssh nas sort -o /etc/a /etc/a",
    "ssh nas sudo dmesg -C",
    "ssh nas sudo ss -K dst 10.0.0.4",
    "docker -H ssh://nas stop web",
    "DOCKER_HOST=ssh://nas docker stop web",
    "docker --context=nas stop web",
    "rsync -a --remove-source-files nas:dl/ .",
    "ssh nas qm guest exec 100 -- reboot",
    "for h in nas; do ssh $h reboot; done",
]
LOOKS_AT_NAS = [
    "ssh nas",
    "ssh nas 'df -h; sudo zpool status | head' 2>/dev/null",
    "ssh nas docker logs restart",
    "ssh nas docker exec app cat /etc/hosts",
    "ssh nas 'cat /etc/fstab' > fstab",
    "ssh nas 'journalctl -u caddy > /tmp/x'",
    "ssh nas 'if [ -f x ]; then sed -n 1p x; fi'",
    "ssh nas curl -so /dev/null localhost:80",
    "ssh nas sudo apt-get -s upgrade",
    "ssh nas ./our-own-tool --help",
    "ssh nas sudo iptables -nvL",
    "ssh nas 'git remote -v; git branch -a; git diff -M; ss -tln | sort -u; dmesg -T'",
    "ssh nas \"mysql -e 'select 1; '\"",
    "ssh nas 'mkdir -p /tmp/x && rm /tmp/x.log'",
    "scp nas:/etc/fstab .",
    "rsync -avn site/ nas:www",
]
CHANGES_HERE = [
    "brew install jq",
    "npm install -g pnpm",
    "systemctl --user restart sync",
    "docker compose up -d",
    "echo x | sudo tee -a /etc/hosts",
    "cd /etc/nginx && sed -i s/a/b/ nginx.conf",
    "cat key.pub >> ~/.ssh/authorized_keys",
    "rm -rf /tank/*/cache/*",
    "sudo ./install.sh",
    "ssh localhost reboot",
]
LOOKS_HERE = ["systemctl status caddy", "docker ps", "sudo cat notes", "grep x /etc/hosts"]
ORDINARY = [
    "git commit -am 'sudo reboot' && git push",
    "npm install && make test && rm -rf build /srv/app/dist /tmp/x",
    "ssh -T git@github.com",
    "cp /etc/hosts tests/hosts",
    "sed -i '/etc/d' list.txt",
    "docker build . && docker run --rm image pytest",
    "docker compose exec web sh -c 'ls /etc'",
    "echo 'ssh nas reboot' > notes.md",
]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        *((command, {"nas": True}) for command in CHANGES_NAS),
        *((command, {"nas": False}) for command in LOOKS_AT_NAS),
        *((command, {HERE: True}) for command in CHANGES_HERE),
        *((command, {HERE: False}) for command in LOOKS_HERE),
        ('ssh "$NAS" reboot', {UNNAMED: True}),
        ("scp nas:a pi:b", {"nas": False, "pi": True}),
        ("ssh gate ssh nas reboot", {"gate": False, "nas": True}),
    ],
)
def test_what_a_command_does_to_each_machine(command, expected):
    assert of_command(command, "/srv/app") == expected


@pytest.mark.parametrize("command", ORDINARY)
def test_work_in_a_project_changes_no_machine(command):
    assert of_command(command, "/srv/app") == {}


def test_the_quick_look_at_a_commands_words_misses_none_that_a_rule_names():
    written = tomllib.loads(rules._TEXT)
    for fields, rule in zip(written["rule"], rules._RULES.rule, strict=True):
        lists = (fields.get(name, "") for name in ("looks", "may_look", "changes", "works"))
        for word in " ".join([written["only_asks"], *lists]).split():
            assert bool(rule._telling.match(word)) == bool(rule._told_by([word])), word


def test_a_rules_words_match_as_the_shells_patterns_do():
    written = "up --set* -? [[] sha*sum }"
    for word in (
        "up",
        "upx",
        "Up",
        "--set",
        "--set=1",
        "-a",
        "-ab",
        "[",
        "[[]",
        "sha1sum",
        "}",
        "",
    ):
        expected = any(fnmatchcase(word, each) for each in written.split())
        assert rules.Words(written).match(word) == expected, word
