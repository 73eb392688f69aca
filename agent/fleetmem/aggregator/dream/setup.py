"""Sets a model up: tries it on a made-up session, estimates the backlog, and saves the settings."""

import ipaddress
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from fleetmem.aggregator import settings
from fleetmem.aggregator.dream import answer, estimate, prompt, replay, status
from fleetmem.aggregator.dream.budget import Budget
from fleetmem.aggregator.dream.engines.contract import Stopped
from fleetmem.aggregator.dream.estimate import Estimate, Trial
from fleetmem.aggregator.dream.model_client import Model
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings import editing
from fleetmem.aggregator.settings.dream import HEURISTIC, OF_ONE_ENGINE, DreamSettings
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import runs_as
from fleetmem.core.redaction import Redactor
from fleetmem.core.session import Event

_MADE_UP: tuple[Event, ...] = (
    {"type": "prompt", "text": "The thumbnails of the photo gallery are missing. Find out why."},
    {"type": "command", "text": "npm test", "failed": True, "error": "npm: command not found"},
    {"type": "prompt", "text": "No, we always use pnpm in this repository, never npm."},
    {"type": "command", "text": "pnpm test", "failed": False},
    {"type": "edit", "path": "deploy/gallery.yml"},
    {"type": "reply", "text": "The cache folder was mounted read-only. It is writable now."},
)
_PROVIDERS = {"anthropic": "Anthropic", "claude": "Anthropic", "agy": "Google"}
_LAB_DOMAINS = (".lan", ".local", ".localhost", ".home", ".home.arpa", ".internal", ".ts.net")


@dataclass
class Setup:
    engine: str | None  # None if none was named, so that nothing was done
    model: str | None = None
    trial: Trial | None = None
    backlog: Estimate | None = None
    prices: dict[str, float] | None = None
    caps: dict[str, float] = field(default_factory=dict)
    sent_to: str | None = None
    hosted: bool = False
    at: str | None = None
    saved_to: str | None = None
    warnings: list[str] = field(default_factory=list)
    hint: str = ""


def set_up(aggregator: Aggregator, given: dict[str, Any], dry_run: bool) -> Setup:
    """`given` are the settings that the user named. If this raises, nothing was saved."""
    try:
        # Otherwise this is the command's own process, and its variables are in `given`.
        has_own_variables = aggregator.health.is_serving or bool(runs_as())
        saved = DreamSettings().overridden(settings.from_file().get("dream", {}))
        current = settings.load().dream if has_own_variables else saved
        chosen = _chosen(current, given)
        if chosen.engine == HEURISTIC and not given.get("engine"):
            return Setup(None, hint=status.hint_for(HEURISTIC))
        done = Setup(chosen.engine, at=chosen.at)
        if override := _override_of(chosen):
            if has_own_variables and not dry_run:
                raise override
            done.warnings.append(str(override))
        if chosen.engine != HEURISTIC:
            _try(aggregator, chosen, done)
        if not dry_run:
            _save(aggregator, current, chosen, given)
            done.saved_to = settings.file_path()
            if aggregator.locks.dreaming.locked():
                done.warnings.append("The cycle that is running keeps its settings until it ends.")
        return done
    except FleetmemError as error:
        cause = aggregator.redactor().redact(error.cause)
        raise FleetmemError(f"Nothing was saved. {cause}", error.remedy) from None
    except Stopped:
        raise FleetmemError(
            "Nothing was saved. The aggregator was stopped.", "Run `fleetmem dream setup` again."
        ) from None


def _chosen(current: DreamSettings, given: dict[str, Any]) -> DreamSettings:
    """What is in force, with `given` over it and its engine named."""
    if current.engine == HEURISTIC and (given.get("base_url") or given.get("model")):
        given = {"engine": "openai"} | given
    if current.base_url:  # its model and key are of no use to another engine
        current = current.model_copy(update={"engine": current.chosen_engine})
    elif current.engine is None and current.api_key:  # a key that has no server yet
        given = {"api_key": current.api_key} | given
    chosen = current.overridden(given)
    dropped = dict.fromkeys(OF_ONE_ENGINE) if chosen.chosen_engine == HEURISTIC else {}
    return chosen.model_copy(update={"engine": chosen.chosen_engine, **dropped})


def _override_of(chosen: DreamSettings) -> FleetmemError | None:
    """Names the variables that would make the night differ from what was chosen."""
    in_force = DreamSettings.model_validate(
        chosen.model_dump() | settings.from_variables().get("dream", {})
    )
    unused = OF_ONE_ENGINE if chosen.engine == HEURISTIC else ()
    names = [n for n, value in chosen if value != getattr(in_force, n) and n not in unused]
    if not names:
        return None
    if runs_as():
        return FleetmemError(
            f"The aggregator's {runs_as()} is started with another "
            f"{', '.join(f'dream.{name}' for name in names)}, which overrides the settings file.",
            "Change or remove that under `dream` in the inventory, and run the rollout; or in the "
            "FLEETMEM_DREAM__ variables that you gave it.",
        )
    variables = ", ".join(f"FLEETMEM_DREAM__{name.upper()}" for name in names)
    return FleetmemError(
        f"Another value in {variables} overrides the settings file.",
        "Start the aggregator without it.",
    )


def _try(aggregator: Aggregator, chosen: DreamSettings, done: Setup) -> None:
    budget = Budget(chosen)
    model = Model(aggregator, chosen, budget)
    events: list[Event] = [{**event, "key": str(n)} for n, event in enumerate(_MADE_UP)]
    steps = replay.read(events, (), Redactor()).steps
    text = "\n".join([replay.OPENING, "", "Steps:", *(step.line for step in steps)])
    began = time.monotonic()
    answered = model.ask(prompt.SYSTEM, text, answer.SCHEMA, answer.parse)
    seconds = round(time.monotonic() - began, 3)
    chars = len(prompt.SYSTEM) + len(text)
    done.trial = Trial(chars, budget.read, budget.written, seconds, budget.cost)

    backlog = estimate.observe(aggregator, chosen.chosen_engine, model.context_tokens)
    done.backlog = estimate.work_out(backlog, done.trial, model.prices, chosen)
    done.caps = {cap: getattr(chosen, cap) for cap in done.backlog.nights_by_cap}
    done.prices = model.prices and {"input": model.prices.read, "output": model.prices.written}
    done.model = model.engine.model
    done.sent_to, done.hosted = _destination(chosen)
    done.warnings += _warnings(model, chosen, done.trial, done.hosted)
    if not answered.proposals:
        done.warnings.append("The model missed a plain lesson. A larger one may do better.")


def _warnings(model: Model, chosen: DreamSettings, trial: Trial, is_hosted: bool) -> Iterator[str]:
    if model.engine.warning:
        yield model.engine.warning
    if chosen.engine != "openai":
        return
    if is_hosted and not model.prices:
        yield "Without --input-price and --output-price, the cap in dollars cannot stop a night."
    if trial.output_tokens > (room := prompt.reply_tokens(model.context_tokens)):
        yield (
            f"The answer took more than the {room:,} tokens that a long session leaves for it. "
            "Raise --context-tokens, or answers may be cut off."
        )
    elif not chosen.context_tokens:
        yield (
            f"The context is taken to be {model.context_tokens:,} tokens, so sessions are read in "
            "small pieces. If the server allows more, give --context-tokens."
        )


def _destination(chosen: DreamSettings) -> tuple[str, bool]:
    """Who is sent the sessions, and whether that seems to be outside the lab."""
    if chosen.engine in ("claude", "agy") or not chosen.base_url:
        return _PROVIDERS[chosen.chosen_engine], True
    host = urlsplit(chosen.base_url).hostname or ""
    try:
        return host, ipaddress.ip_address(host).is_global
    except ValueError:
        return host, "." in host and not host.endswith(_LAB_DOMAINS)


def _save(
    aggregator: Aggregator, current: DreamSettings, chosen: DreamSettings, given: dict[str, Any]
) -> None:
    """Only what was named or has changed, so that defaults and the rollout's values stay theirs."""
    values = chosen.model_dump(mode="json")
    values["api_key"] = chosen.api_key and chosen.api_key.get_secret_value()
    changes = {
        name: values[name]
        for name, value in chosen
        if name == "engine" or name in given or value != getattr(current, name)
    }
    is_secret = bool(chosen.api_key or urlsplit(chosen.base_url or "").password)
    with aggregator.store.lock:
        editing.save("dream", changes, is_secret)
        in_force = settings.load().dream
        aggregator.settings = aggregator.settings.model_copy(update={"dream": in_force})
