"""A root file system like a NAS's firmware: BusyBox, OpenSSH without SFTP or scp, Python 3.9."""

import re
import shutil
import tempfile
from pathlib import Path

from tests.fleet.lab.recipes.tools import call, conda_create, unpack_debs

OPENSSH = ("/usr/bin/ssh", "/usr/bin/ssh-keygen", "/usr/sbin/sshd")
# Python brings its other libraries along.
GLIBC_PARTS = ("libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1", "libutil.so.1")
FOLDERS = "etc/ssh home root tmp usr/bin usr/lib usr/sbin var/log var/spool/cron/crontabs"
FILES = {
    "etc/os-release": "ID=nas\n",
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nsshd:x:100:65534::/run/sshd:/bin/false\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    "etc/shadow": "root:*:::::::\n",
    "etc/ssh/sshd_config": "Include /etc/ssh/sshd_config.d/*.conf\n",
    "etc/inittab": (
        "::sysinit:/bin/mkdir -p /run/sshd\n"
        "::respawn:/usr/sbin/sshd -D -E /var/log/sshd.log\n"
        "::respawn:/bin/crond -f -L /var/log/cron.log\n"
    ),
}


def build_nas(root: Path, debian: Path) -> None:
    for folder in FOLDERS.split():
        (root / folder).mkdir(parents=True)
    for name in ("bin", "lib", "sbin"):
        (root / name).symlink_to(f"usr/{name}")
    (root / "var/run").symlink_to("../run")
    for name, text in FILES.items():
        (root / name).write_text(text)
    _add_busybox(root)
    _add_openssh_and_libc(root, debian)
    _add_python(root)


def _add_busybox(root: Path) -> None:
    with tempfile.TemporaryDirectory() as package:
        unpack_debs(Path(package), "busybox-static")
        busybox = Path(shutil.copy(next(Path(package).glob("**/bin/busybox")), root / "usr/bin"))
    # As in firmware: crontab needs the bit, and the other applets drop it.
    busybox.chmod(0o4755)
    for applet in set(call(busybox, "--list").split()) - {"busybox"}:
        (root / "usr/bin" / applet).symlink_to("busybox")
    (root / "usr/sbin/init").symlink_to("../bin/busybox")


def _add_openssh_and_libc(root: Path, debian: Path) -> None:
    libraries = set(re.findall(r"(/\S+) \(0x", call("chroot", debian, "ldd", *OPENSSH)))
    libc = next(Path(path) for path in libraries if path.endswith("/libc.so.6"))
    for path in {*OPENSSH, *libraries, *(str(libc.with_name(part)) for part in GLIBC_PARTS)}:
        source = call("chroot", debian, "realpath", path).strip()
        target = root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(debian / source.lstrip("/"), target)


def _add_python(root: Path) -> None:
    prefix = root / "opt/python"
    conda_create(prefix, "python=3.9")
    for folder in ("site-packages", "ensurepip"):
        shutil.rmtree(prefix / "lib/python3.9" / folder)
    for script in prefix.glob("bin/pip*"):
        script.unlink()
    (root / "usr/bin/python3").symlink_to("../../opt/python/bin/python3.9")
    # The user cannot write here, and would compile the standard library at every start.
    call("chroot", root, "python3", "-m", "compileall", "-qx", "test", "/opt/python/lib/python3.9")
