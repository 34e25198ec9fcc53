"""Uses a server through OpenAI's Python client, and prints what came back.

python openai-client.py BASE_URL MODEL whole|streamed CHECK...
"""

import json
import sys

import openai
import pydantic

base_url, model, mode, *checks = sys.argv[1:]
# Strict validation holds every reply and chunk to the client's own types.
client = openai.OpenAI(base_url=base_url, api_key="unused", max_retries=0, _strict_response_validation=True)


class Terms(pydantic.BaseModel):
    """Adds two numbers."""

    a: int
    b: int


class Sum(pydantic.BaseModel):
    sum: int


def ask(messages, **fields):
    """The completion, and the `thinkfold` field that came with it."""
    fields = {"model": model, "messages": messages, "seed": 1, "max_tokens": 48, **fields}
    if mode == "whole":
        completion = client.chat.completions.parse(**fields)
        return completion, completion.model_extra["thinkfold"]
    with client.chat.completions.stream(stream_options={"include_usage": True}, **fields) as stream:
        extras = [event.chunk.model_extra for event in stream if event.type == "chunk"]
        return stream.get_final_completion(), [extra["thinkfold"] for extra in extras if "thinkfold" in extra][-1]


def user(content):
    return [{"role": "user", "content": content}]


def vote():
    completion, details = ask(user("What is 6 + 7?"))
    return {"text": completion.choices[0].message.content, "tokens": completion.usage.completion_tokens, **details}


def tool():
    messages, tools = user("Add 6 and 7."), [openai.pydantic_function_tool(Terms, name="add")]
    first = ask(messages, tools=tools, tool_choice="required", parallel_tool_calls=False)[0].choices[0]
    [call] = first.message.tool_calls
    terms = call.function.parsed_arguments
    result = {"role": "tool", "tool_call_id": call.id, "content": json.dumps({"sum": terms.a + terms.b})}
    second = ask([*messages, first.message, result], tools=tools)[0].choices[0]
    return {"finish": first.finish_reason, "terms": terms.model_dump(), "text": second.message.content}


def schema():
    return ask(user("Add 6 and 7."), response_format=Sum)[0].choices[0].message.parsed.model_dump()


def respond(items, **fields):
    fields = {"model": model, "input": items, "max_output_tokens": 48, "extra_body": {"seed": 1}, **fields}
    if mode == "whole":
        return client.responses.parse(**fields)
    with client.responses.stream(**fields) as stream:
        return stream.get_final_response()


def responses_vote():
    response = respond("What is 6 + 7?")
    return {"text": response.output_text, "tokens": response.usage.output_tokens, **response.model_extra["thinkfold"]}


def responses_tool():
    items, tools = user("Add 6 and 7."), [openai.pydantic_function_tool(Terms, name="add")]
    first = respond(items, tools=tools, tool_choice="required", parallel_tool_calls=False)
    call = first.output[-1]
    terms = call.parsed_arguments
    result = {"type": "function_call_output", "call_id": call.call_id, "output": json.dumps({"sum": terms.a + terms.b})}
    second = respond([*items, *first.output, result], tools=tools)
    return {"terms": terms.model_dump(), "text": second.output_text, "warnings": second.model_extra["thinkfold"]["warnings"]}


def responses_schema():
    return respond("Add 6 and 7.", text_format=Sum).output_parsed.model_dump()


def embedding():
    # The client's strict validation refuses the base64 that it would ask for.
    return client.embeddings.create(model="embedder", input="Six.", encoding_format="float").data[0].embedding


def models():
    return [listed.id for listed in client.models.list()]


def error():
    try:
        ask(user("Add 6 and 7."), temperature="warm")
    except openai.BadRequestError as refusal:
        return refusal.param


print(json.dumps({check: globals()[check]() for check in checks}))
