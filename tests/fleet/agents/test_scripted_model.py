"""The forms of the scripted model that no real agent asks for: whole answers, and errors."""

import httpx

from tests.support.scripted_model import Raw, ScriptedModel, ToolCall


def test_whole_answers_and_errors_follow_the_script():
    answers = iter(["Hello", ToolCall("note", {"a": 1}), Raw(429, "{}")])
    body = {"messages": [{"role": "user", "content": 'Say "hi"'}]}
    with ScriptedModel(lambda request: next(answers)) as model:
        chat = httpx.post(f"{model.url}/v1/chat/completions", json=body).json()
        message = httpx.post(f"{model.url}/v1/messages", json=body).json()
        refused = httpx.post(f"{model.url}/v1/messages", json=body)
    assert chat["choices"][0]["message"]["content"] == "Hello"
    assert message["content"][0]["input"] == {"a": 1}
    assert refused.status_code == 429
    assert [request.protocol for request in model.requests] == ["chat", "anthropic", "anthropic"]
    assert 'Say "hi"' in model.requests[0].text
