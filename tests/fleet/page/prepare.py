"""Install Caddy and Prometheus from conda-forge: `python -m tests.fleet.page.prepare`."""

import shutil
import subprocess
import sys

from tests.fleet.lab.cache import cache_folder

VERSIONS = {"caddy": "2.11.2", "prometheus": "2.34.0"}
FIRST = "Run `python -m tests.fleet.page.prepare` first."


def program(name):
    return cache_folder() / f"{name}-{VERSIONS[name]}" / name


def prepare(name):
    if program(name).exists():
        return
    if not shutil.which("micromamba"):
        sys.exit(f"{name} is installed with micromamba. Install that first.")
    shutil.rmtree(program(name).parent, ignore_errors=True)
    prefix = program(name).with_name("prefix")
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
    source = ["--override-channels", "--channel", "conda-forge", f"{name}={VERSIONS[name]}"]
    subprocess.run(create + source, check=True)
    program(name).symlink_to(prefix / "bin" / name)  # last, so that it marks a whole install


if __name__ == "__main__":
    for name in VERSIONS:
        prepare(name)
    print(f"Caddy and Prometheus are in {cache_folder()}")
