"""Generated workloads, kept between runs in the user's cache folder."""

import json
import os
import shutil
import sys
from pathlib import Path

from tests.benchmarks import workload


def default_cache():
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fleetmem-bench"


class Corpus:
    def __init__(self, cache, sessions, megabytes):
        self.home = cache / f"{sessions}-sessions-{megabytes}-mb"
        truth_file = self.home / "truth.json"  # written last
        if not truth_file.exists():
            print(f"Generating {self.home}", file=sys.stderr)
            workload.write_corpus(self.home, sessions, megabytes)
        truth = json.loads(truth_file.read_text())
        self.needles, self.secrets = truth["needles"], truth["secrets"]
        self.transcripts = workload.transcripts(self.home)

    def deal(self, homes):
        """Share out the transcripts. Returns the one that may be added to, in the last home."""
        usual = workload.usual_transcript(self.home)
        for number, path in enumerate(self.transcripts):
            if path != usual:
                os.link(path, self._place(path, homes[number % len(homes)]))
        return shutil.copy2(usual, self._place(usual, homes[-1]))

    def _place(self, path, home):
        place = home / path.relative_to(self.home)
        place.parent.mkdir(parents=True, exist_ok=True)
        return place
