"""Runs a peer's vote for bench/peers.js, with which it trades lines of JSON.

Each peer runs as a library, without its proxy, and votes on the answers that the caller's extractor finds.
"""

import asyncio
import functools
import importlib.util
import itertools
import json
import pathlib
import sys
import types

unanswered = itertools.count()


def say(message):
    print(json.dumps(message), flush=True)


@functools.cache
def answer_in(reply):
    """The answer as the key under which thinkfold would count it, or None."""
    say({"replies": [reply or ""]})
    return json.loads(sys.stdin.readline())[0]


@functools.cache
def its_hub_model(url):
    """Made once, as that reads every root certificate."""
    from its_hub import OpenAICompatibleLanguageModel

    return OpenAICompatibleLanguageModel(url, "none", "model")


async def its_hub(job):
    from its_hub import AdaptiveSelfConsistency, BetaSelfConsistency, LMOrchestrator, SelfConsistency
    from its_hub.api import ChatMessage

    orchestrator = LMOrchestrator(max_concurrency=-1)
    # Its own limit waits in threads, which a cancelled request leaves blocked. This one does the same without them.
    orchestrator._semaphore = asyncio.Semaphore(job["atOnce"])
    vote = {"vote": SelfConsistency, "beta": BetaSelfConsistency, "doubling": AdaptiveSelfConsistency}[job["method"]](
        # Every reply votes, so those without an answer are kept from agreeing.
        consistency_space_projection_func=lambda reply: answer_in(reply) or next(unanswered),
        orchestrator=orchestrator,
    )
    model = its_hub_model(job["url"])
    model.max_completion_tokens, model.temperature = job["maxTokens"], job["temperature"]
    messages = [ChatMessage(**message) for message in job["messages"]]
    async with model:
        result = await vote.ainfer(model, messages, job["samples"], return_response_only=False)
    return result.the_one["content"], len(result.responses)


@functools.cache
def optillm_parts(url):
    """The plugin's own file: importing the package would load PyTorch, which a vote does not use."""
    from openai import OpenAI

    package = pathlib.Path(importlib.util.find_spec("optillm").origin).parent
    spec = importlib.util.spec_from_file_location("majority_voting", package / "plugins" / "majority_voting_plugin.py")
    plugin = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(plugin)
    # It warns of every reply that has no answer.
    plugin.logger.setLevel("ERROR")
    plugin.extract_final_answer = lambda reply: answer_in(reply) or ""
    return plugin, OpenAI(base_url=url, api_key="none", max_retries=0)


async def optillm(job):
    plugin, client = optillm_parts(job["url"])
    drawn = []

    def create(**request):
        # Its proxy flattens a conversation into one message, so the worked examples are put back as turns.
        response = client.chat.completions.create(**{**request, "messages": job["messages"]})
        drawn.append(len(response.choices))
        return response

    with_turns = types.SimpleNamespace(chat=types.SimpleNamespace(completions=types.SimpleNamespace(create=create)))
    settings = {"k": job["samples"], "temperature": job["temperature"], "max_tokens": job["maxTokens"]}
    text, _ = plugin.run("", "", with_turns, "model", settings)
    # After a failure it would go on one sample at a time, or give an error's text as the answer.
    if drawn != [job["samples"]]:
        raise RuntimeError(f"optillm was to draw {job['samples']} samples in one request, and drew {drawn}.")
    return text, job["samples"]


loop = asyncio.new_event_loop()
while line := sys.stdin.readline():
    job = json.loads(line)
    text, samples = loop.run_until_complete({"its_hub": its_hub, "optillm": optillm}[job["peer"]](job))
    say({"text": text or "", "samples": samples})
