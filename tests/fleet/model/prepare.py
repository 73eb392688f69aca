"""Download llama.cpp and a tiny model: `python -m tests.fleet.model.prepare`.

The server comes from conda-forge through micromamba, and the model from huggingface.co.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fleet.lab.cache import cache_folder

LLAMA_BUILD = "9222"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONVERTER_NEEDS = ("gguf", "huggingface_hub", "numpy")
FIRST = "Run `python -m tests.fleet.model.prepare` first."


def server():
    return cache_folder() / f"llama.cpp-{LLAMA_BUILD}" / "llama-server"


def weights():
    return cache_folder() / f"{MODEL.partition('/')[2]}-Q8_0.gguf"


def is_prepared():
    return server().exists() and weights().exists()


def prepare_server():
    if server().exists():
        return
    if not shutil.which("micromamba"):
        sys.exit("llama.cpp is installed with micromamba. Install that first.")
    shutil.rmtree(server().parent, ignore_errors=True)
    prefix = server().with_name("prefix")
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
    source = ["--override-channels", "--channel", "conda-forge", f"llama.cpp={LLAMA_BUILD}=cpu*"]
    subprocess.run(create + source, check=True)
    server().symlink_to(prefix / "bin/llama-server")  # last, so that it marks a whole install


def prepare_weights():
    if weights().exists():
        return
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        venv, converted = Path(scratch, "venv"), Path(scratch, "model.gguf")
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        install = ["install", "--quiet", "--disable-pip-version-check", *CONVERTER_NEEDS]
        subprocess.run([venv / "bin/pip", *install], check=True)
        converter = Path(__file__).with_name("convert.py")
        subprocess.run([venv / "bin/python", converter, MODEL, scratch, converted], check=True)
        converted.rename(weights())


if __name__ == "__main__":
    prepare_weights()
    prepare_server()
    print(f"llama.cpp and {MODEL} are in {cache_folder()}")
