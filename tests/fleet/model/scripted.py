"""A model for the real `claude` to call, inside a lab: `python -m ...scripted FOLDER`.

It writes its address to FOLDER/url, gives FOLDER/answer.json as structured output, stands by it
when asked again, and adds each request to FOLDER/requests.jsonl.
"""

import json
import signal
import sys
from pathlib import Path

from tests.support.scripted_model import Request, ScriptedModel, ToolCall

TOOL = "StructuredOutput"
# The second opinion and the cues, each by the one field that it asks for.
FOLLOW_UPS = {"verdicts": [{"proposal": 1, "why": "It held.", "verdict": "keep"}], "items": []}


def requests_in(folder):
    log = folder / "requests.jsonl"
    lines = log.read_text().splitlines() if log.exists() else []
    return [Request(*json.loads(line)) for line in lines]


def wrapper(program, folder, home):
    """A script that runs the program against this model, in place of a login."""
    return (
        f"#!/bin/sh\nexport HOME='{home}' ANTHROPIC_BASE_URL=$(cat '{folder}/url')\n"
        "export ANTHROPIC_API_KEY=dummy-key CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1\n"
        f"exec '{program}' \"$@\"\n"
    )


def _output(request, folder):
    (schema,) = (tool["input_schema"] for tool in request.body["tools"] if tool["name"] == TOOL)
    follow_up = {name: FOLLOW_UPS[name] for name in schema["properties"] if name in FOLLOW_UPS}
    return follow_up or json.loads((folder / "answer.json").read_text())


def _serve(folder):
    def script(request):
        with (folder / "requests.jsonl").open("a") as log:
            print(json.dumps(request), file=log)
        if TOOL in request.tools and "tool_result" not in request.text:
            return ToolCall(TOOL, _output(request, folder))
        return "Done."

    with ScriptedModel(script) as model:
        (folder / "url").write_text(model.url)
        signal.pause()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
