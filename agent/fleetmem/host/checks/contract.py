"""What a check is: a module that observes one aspect of a host, and judges the result.

To add one, write a module with the members of `Check` and name it in `checks.CHECKS`. What it
observes goes into the host's report under the module's name. `doctor` judges the report on the
host, and the aggregator judges it with the same code.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from fleetmem.core.probe_result import Result
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.observe import Observation


class Context(NamedTuple):
    """What a judgement needs besides the check's own observation."""

    report: UntrustedJson  # all of it
    where: str  # "here", or "on desk"
    now: float  # by the host's clock, when it made the report
    patience: float  # seconds for which work may wait for a sync
    probes: Sequence[dict[str, Any]] = ()  # those of the inventory that run on the host

    def command(self, arguments: str) -> str:
        """The program is named in full, since it may be on no PATH."""
        return f"{shlex.quote(self.report.text('program') or 'fleetmem')} {arguments}"

    def run(self, arguments: str) -> str:
        """The start of a remedy."""
        return f"Run `{self.command(arguments)}` {self.where}"

    def then(self, arguments: str = "doctor") -> str:
        """The end of a remedy that would otherwise leave the aggregator none the wiser."""
        return f" Then run `{self.command(arguments)}` {self.where}."

    def quoted(self, advice: str) -> str:
        """What an error on the host advised, for someone who may be elsewhere."""
        place = self.where[:1].upper() + self.where[1:]
        return f"{place}: {advice.replace('`fleetmem ', '`' + self.command(''))}"

    def ending_in_doctor(self, result: Result) -> Result:
        return result._replace(remedy=result.remedy and result.remedy + self.then())


class Check(Protocol):
    def observe(self, observation: Observation) -> dict[str, Any]:
        """Plain facts, as JSON. It holds no conversation text, and repairs nothing.

        A sync reuses the answer for some minutes, unless a file that it watches changes.
        If this raises, the check fails with the error as its detail.
        """

    def judge(self, observed: UntrustedJson, context: Context) -> Iterable[Result]:
        """Pure: it reads no clock and no file. Any field may be missing or hostile.

        Results have fixed names. A warning or a failure says what was expected and what to run.
        A remedy ends in a command that reports: `sync`, `doctor`, `install` or `triggers`.
        A part that was never installed passes; one that was installed and is gone fails.
        """
