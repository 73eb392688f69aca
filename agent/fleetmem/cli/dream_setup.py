"""The flags of `fleetmem dream setup`, and its result put into words."""

from __future__ import annotations

import argparse
import re
from typing import Any

from fleetmem.cli import output
from fleetmem.cli.aggregator_link import call_or_create
from fleetmem.core import control
from fleetmem.core.errors import FleetmemError
from fleetmem.core.plurals import counted

_CHOICES = """\
  fleetmem dream setup --engine openai --base-url http://localhost:11434/v1 --model NAME
      Ollama, llama.cpp, vLLM, OpenAI or any server like them
  fleetmem dream setup --engine anthropic --model NAME
      Anthropic's API
  fleetmem dream setup --engine claude
      the `claude` program and its login, here or on the host that is opted in
  fleetmem dream setup --engine agy
      Antigravity's `agy` program and its login
  fleetmem dream setup --engine heuristic
      no model

A key goes in FLEETMEM_DREAM__API_KEY. A hosted model will see your redacted history."""
DESCRIPTION = f"""\
Try a model with one call on a made-up session, estimate the backlog, and save the settings.
Flags win over FLEETMEM_DREAM__ variables, and those over what was saved before.

{_CHOICES}"""
# Each is the setting of that name.
FLAGS = {
    "base_url": ("URL", "the server's address"),
    "model": ("NAME", "the model"),
    "context_tokens": ("N", "the context that the server really allows"),
    "reasoning_effort": ("LEVEL", "for openai: let the model think, as low, medium or high"),
    "input_price": ("USD", "for a million tokens read"),
    "output_price": ("USD", "for a million tokens written"),
    "max_tokens": ("N", "the cap of one night"),
    "max_usd": ("USD", "the cap of one night"),
    "max_minutes": ("N", "the cap of one night"),
    "timeout_seconds": ("N", "for one call"),
    "program": ("PATH", "where claude or agy is"),
    "host": ("NAME", "the opted-in host that runs claude"),
}
_CAPS = {"max_tokens": "{:,} tokens", "max_usd": "${:g}", "max_minutes": "{:g} minutes"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, (metavar, meaning) in FLAGS.items():
        parser.add_argument(_flag(name), metavar=metavar, help=meaning)
    parser.add_argument("--api-key", "--key", type=_refuse_key, help=argparse.SUPPRESS)


def _flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _refuse_key(_: str) -> str:
    raise argparse.ArgumentTypeError("others can read a flag; put it in FLEETMEM_DREAM__API_KEY")


def run(arguments: argparse.Namespace, given: dict[str, Any]) -> int:
    done: dict[str, Any] = {"engine": None, "hint": "", "warnings": []}
    if given or control.is_aggregator_home():  # only looking must not make this an aggregator
        if given and given.get("engine") != "heuristic":
            output.notice("Trying the model, and counting the backlog…")
        try:
            done = call_or_create("dream.set_up", given=given, dry_run=arguments.dry_run)
        except FleetmemError as error:
            raise FleetmemError(error.cause, _as_typed_here(error.remedy)) from None
    if arguments.json:
        output.print_json(done)
    else:
        print("\n".join(_described(done)))
    for warning in done["warnings"]:
        output.notice(f"warning: {warning}")
    if not done["engine"]:
        raise FleetmemError(
            "No engine was named, so nothing was tried or saved.",
            "Choose one with --engine: openai, anthropic, claude, agy or heuristic.",
        )
    return 0


def _as_typed_here(remedy: str) -> str:
    """The engines' remedies name settings."""
    remedy = remedy.replace("dream.api_key", "the key in FLEETMEM_DREAM__API_KEY")
    return re.sub(rf"\bdream\.({'|'.join(FLAGS)})\b", lambda found: _flag(found[1]), remedy)


def _described(done: dict[str, Any]) -> list[str]:
    if not done["engine"]:
        return [*([done["hint"], ""] if done["hint"] else []), "The choices:", _CHOICES]
    if not done["saved_to"]:
        ending = "Dry run: nothing was saved."
    else:
        ending = f"Saved in {done['saved_to']}. It counts from the next night, at {done['at']}."
    if not done["trial"]:
        return ["The engine heuristic asks no model, and keeps no address or key of one.", ending]
    trial = done["trial"]
    tokens = counted(trial["input_tokens"] + trial["output_tokens"], "token")
    return [
        f"{done['engine']} works: the model {done['model']} answered about a made-up session in "
        f"{trial['seconds']:.1f} s, with {tokens}.",
        "",
        *_backlog(done),
        "",
        _privacy(done),
        ending,
    ]


def _backlog(done: dict[str, Any]) -> list[str]:
    backlog, prices = done["backlog"], done["prices"]
    if not backlog["sessions"]:
        return ["Backlog: 0 sessions, so there is nothing to catch up on."]
    cost = "no price is known; --input-price and --output-price give one"
    if prices:
        cost = (
            f"about ${backlog['cost']:,.2f}, at ${prices['input']:g} and ${prices['output']:g} "
            "for a million tokens in and out"
        )
    tokens = round(backlog["tokens"], 3 - len(str(backlog["tokens"])))  # three digits will do
    lines = [
        f"Backlog: {counted(backlog['sessions'], 'session')}, about "
        f"{counted(tokens, 'token')} in {counted(backlog['calls'], 'call')}",
        f"Cost:    {cost}",
        f"Time:    about {counted(backlog['nights'], 'night')}, newest sessions first",
    ]
    for cap, nights in backlog["nights_by_cap"].items():
        binds = ": this cap binds" if cap == backlog["binding_cap"] else ""
        limit = _CAPS[cap].format(done["caps"][cap])
        lines.append(f"         {counted(nights, 'night')} at {limit} each ({_flag(cap)}){binds}")
    return lines


def _privacy(done: dict[str, Any]) -> str:
    sent = f"Your redacted sessions and related memory go to {done['sent_to']}."
    if done["hosted"]:
        return f"{sent} The model is hosted, so its provider will see your history."
    return f"{sent} If that server uses a hosted model, its provider will see your history."
