"""The wire forms of four model APIs: which tools a request offers, and how an answer is spelled."""

import json
import uuid
from typing import NamedTuple


class ToolCall(NamedTuple):
    name: str
    arguments: dict
    namespace: str = ""  # only OpenAI responses has them


def protocol_of(path):
    path = path.split("?")[0]
    if path.endswith("/messages"):
        return "anthropic"
    if path.endswith("/chat/completions"):
        return "chat"
    if path.endswith("/embeddings"):
        return "embeddings"  # a script answers these with a `Raw`
    if path.endswith("/responses"):
        return "responses"
    if path.endswith((":generateContent", ":streamGenerateContent")):
        return "gemini"
    return None


def tool_names(body):
    tools = list(body.get("tools") or [])
    for item in body.get("input") or []:
        if isinstance(item, dict) and item.get("type") == "additional_tools":
            tools += item["tools"]
    names = []
    for tool in tools:
        members = (
            tool.get("functionDeclarations") or tool.get("tools") or [tool.get("function", tool)]
        )
        names += [member["name"] for member in members if "name" in member]
    return names


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def anthropic(answer, model):
    """Like the others, gives the whole response and the same as a list of stream events."""
    if isinstance(answer, ToolCall):
        empty = {"type": "tool_use", "id": _new_id("toolu"), "name": answer.name, "input": {}}
        block, stop = {**empty, "input": answer.arguments}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
    else:
        empty = {"type": "text", "text": ""}
        block, stop = {**empty, "text": answer}, "end_turn"
        delta = {"type": "text_delta", "text": answer}
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "usage": usage,
    }
    return {**message, "content": [block], "stop_reason": stop}, [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def chat(answer, model):
    if isinstance(answer, ToolCall):
        function = {"name": answer.name, "arguments": json.dumps(answer.arguments)}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        message, finish = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    else:
        message, finish = {"role": "assistant", "content": answer}, "stop"
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    whole = {"id": _new_id("chatcmpl"), "object": "chat.completion", "created": 1, "model": model}
    chunk = {**whole, "object": "chat.completion.chunk"}
    choice = {"index": 0, "finish_reason": finish}
    return {**whole, "choices": [{**choice, "message": message}], "usage": usage}, [
        {**chunk, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**chunk, "choices": [{**choice, "delta": {}}], "usage": usage},
        "[DONE]",
    ]


def responses(answer, model):
    if isinstance(answer, ToolCall):
        item = {"type": "function_call", "id": _new_id("fc"), "call_id": _new_id("call")}
        item |= {"name": answer.name, "arguments": json.dumps(answer.arguments)}
        item |= {"namespace": answer.namespace} if answer.namespace else {}
    else:
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant"}
        item |= {"content": [{"type": "output_text", "text": answer}]}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    whole = {
        "id": _new_id("resp"),
        "model": model,
        "status": "completed",
        "output": [item],
        "usage": usage,
    }
    return whole, [
        {"type": "response.created", "response": {"id": whole["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def gemini(answer, model):
    if isinstance(answer, ToolCall):
        part = {"functionCall": {"name": answer.name, "args": answer.arguments}}
    else:
        part = {"text": answer}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
    }
    return whole, [whole]


RENDERERS = {"anthropic": anthropic, "chat": chat, "responses": responses, "gemini": gemini}
