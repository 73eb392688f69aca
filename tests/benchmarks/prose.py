"""Made-up text over a Zipf vocabulary: fit for measuring speed, and not the quality of recall.

The order of the draws from the generator is part of the workload. Change none of it.
"""

import itertools
import random
import string
import uuid

HOSTS = ["nas01", "pve01", "desk", "laptop", "pi4"]
PROJECTS = [
    "homelab", "ansible-roles", "k3s-cluster", "blog", "media-stack", "dotfiles", "home-assistant",
    "backup-tools", "router-config", "api-server", "photo-sync", "monitoring",
]  # fmt: skip
SERVICES = [
    "nginx", "postgres", "redis", "traefik", "jellyfin", "grafana", "prometheus", "wireguard",
    "unbound", "restic", "samba", "docker", "mosquitto", "caddy", "syncthing", "btrfs", "zfs",
]  # fmt: skip
PROBLEMS = [
    "connection refused", "permission denied", "certificate expired", "no space left on device",
    "timeout waiting for lock", "address already in use", "out of memory", "checksum mismatch",
    "name resolution failure", "too many open files",
]  # fmt: skip
_COMMON = [
    "the", "to", "and", "a", "of", "in", "is", "it", "that", "for", "on", "with", "this", "we",
    "not", "be", "as", "config", "file", "error", "service", "check", "run", "test", "after",
    "then", "now", "because", "should", "will", "can", "from", "when", "need", "update", "change",
    "restart", "log", "path", "port", "user", "host", "network", "volume", "mount", "backup",
    "build", "deploy", "cache", "request", "response", "value", "default", "option", "version",
    "package", "module", "function", "return", "missing", "failed", "works", "looks", "issue",
    "fix",
]  # fmt: skip
_SENTENCE_WORDS = 14


class Writer(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        syllables = [first + vowel for first in "bcdfgklmnprstvz" for vowel in "aeiou"]
        invented = ["".join(self.choices(syllables, k=self.randint(2, 4))) for _ in range(30000)]
        self._vocabulary = _COMMON + SERVICES + invented
        weights = (1 / (rank + 2) for rank in range(len(self._vocabulary)))
        self._cumulative = list(itertools.accumulate(weights))

    def words(self, count):
        return self.choices(self._vocabulary, cum_weights=self._cumulative, k=count)

    def prose(self, count):
        words = self.words(count)
        sentences = (words[at : at + _SENTENCE_WORDS] for at in range(0, count, _SENTENCE_WORDS))
        return " ".join(" ".join(sentence).capitalize() + "." for sentence in sentences)

    def uuid(self):
        return str(uuid.UUID(int=self.getrandbits(128), version=4))

    def identifier(self, prefix):
        return f"{prefix}_{self.getrandbits(96):024x}"

    def tool_output(self, tool, size, service):
        lines, written = [], 0
        while written < size:
            words = self.words(7)
            if tool == "Read":
                line = f"{len(lines) + 1:6}\t{self._code(words)}"
            elif tool == "Grep":
                place = f"src/{words[0]}/{words[1]}.py:{self.randint(1, 900)}"
                line = f"{place}: {words[2]} = {words[3]}({words[4]})"
            else:
                line = self._log_line(words, service)
            lines.append(line)
            written += len(line) + 1
        return "\n".join(lines)

    def secrets(self):
        """By kind, a made-up secret and the sentence that it goes in."""
        token = self._token
        return {
            "aws": (
                "AKIA" + token(16, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"),
                "use access key {} for the bucket",
            ),
            "github": ("ghp_" + token(36), "the token is {} for the repo"),
            "url_password": ("Pw" + token(12), "connect to postgres://app:{}@db.invalid/app"),
            "env_password": ("Pw" + token(12), "set RESTIC_PASSWORD={} first"),
            "wireguard": (token(42) + "A=", "the peer has PrivateKey = {} in wg0.conf"),
            "tailscale": (f"tskey-auth-{token(12)}-{token(32)}", "run tailscale up with {} now"),
            "sshpass": ("Pw" + token(10), "run sshpass -p {} ssh admin@switch.invalid"),
            "mqtt_flag": ("Pw" + token(10), "run mosquitto_pub -u ha -P {} -t test"),
            "proxmox": (self.uuid(), "header PVEAPIToken=root@pam!auto={} works"),
            "prose_password": ("Pw" + token(10), "the router admin password is {} by the way"),
        }

    def _token(self, length, alphabet=string.ascii_letters + string.digits):
        return "".join(self.choices(alphabet, k=length))

    def _code(self, words):
        forms = (
            f"def {words[0]}_{words[1]}({words[2]}, {words[3]}=None):",
            f'    {words[0]} = {words[1]}.get("{words[2]}", {self.randint(0, 999)})',
            f"    # {' '.join(words)}",
            f"    return {words[0]}({words[1]})",
            "",
        )
        return self.choice(forms)

    def _log_line(self, words, service):
        day = self.randint(1, 28)
        clock = ":".join(f"{self.randint(0, last):02}" for last in (23, 59, 59))
        origin = f"{self.choice(HOSTS)} {service}[{self.randint(100, 65000)}]"
        line = f"Oct {day:2} {clock} {origin}: {' '.join(words)}"
        return f"{line} id={self.getrandbits(48):012x}" if self.random() < 0.1 else line
