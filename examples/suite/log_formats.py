"""Writes steps, each a pair of code and error, in every form of log that the suite reads."""

import json

TOOL = "execute_blender_code"


def _reply(error):
    return f"Error executing code: {error}" if error else "Code executed successfully: 0 errors"


def _lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def step_lines(steps, title):
    records = [{"step": n, "code": code, "error": e} for n, (code, e) in enumerate(steps, 1)]
    return _lines([{"title": title}, *records])


def openai_chat(steps, title):
    messages = [{"role": "user", "content": title}]
    for n, (code, error) in enumerate(steps):
        function = {"name": TOOL, "arguments": json.dumps({"code": code})}
        call = {"id": f"call_{n}", "type": "function", "function": function}
        messages += [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"call_{n}", "content": _reply(error)},
        ]
    return json.dumps({"messages": messages}, indent=2)


def openai_responses(steps, title):
    items = [{"type": "message", "role": "user", "content": title}]
    for n, (code, error) in enumerate(steps):
        call, arguments = {"call_id": f"call_{n}"}, json.dumps({"code": code})
        items += [
            {"type": "function_call", **call, "name": TOOL, "arguments": arguments},
            {"type": "function_call_output", **call, "output": _reply(error)},
        ]
    return _lines(items)


def anthropic(steps, title):
    messages = [{"role": "user", "content": title}]
    for n, (code, error) in enumerate(steps):
        use = {"type": "tool_use", "id": f"toolu_{n}", "name": TOOL, "input": {"code": code}}
        content = [{"type": "text", "text": _reply(error)}]
        result = {"type": "tool_result", "tool_use_id": f"toolu_{n}", "content": content}
        messages += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    return json.dumps(messages, indent=2)


def plain_text(steps, title):
    lines = [title]
    for n, (_, error) in enumerate(steps, 1):
        traceback = ["Traceback (most recent call last):", '  File "<string>", line 1', error]
        lines += [f"Step {n}", *(traceback if error else ["Done, 0 errors"])]
    return "\n".join(lines) + "\n"


# The file's ending, its writer, and whether it holds the steps' code.
FORMATS = [
    (".jsonl", step_lines, True),
    (".json", openai_chat, True),
    (".jsonl", openai_responses, True),
    (".json", anthropic, True),
    (".log", plain_text, False),
]
