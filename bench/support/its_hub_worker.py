"""Runs its_hub's particle filter for bench/search.js, with which it trades lines of JSON."""

import asyncio
import json
import sys
import time
import warnings

from its_hub import AbstractProcessRewardModel, OpenAICompatibleLanguageModel, StepGeneration
from its_hub.core.algorithms.particle_gibbs import ParticleFiltering

warnings.simplefilter("ignore", DeprecationWarning)


def say(message):
    print(json.dumps(message), flush=True)


class CallersVerifier(AbstractProcessRewardModel):
    """The caller scores, so that both sides use the very same function."""

    def score(self, prompt_or_messages, steps):
        say({"replies": steps})
        return json.loads(sys.stdin.readline())

    async def ascore(self, prompt_or_messages, steps):
        return self.score(prompt_or_messages, steps)


class LlamaServerModel(OpenAICompatibleLanguageModel):
    """Two mends in its_hub's favour, without which the two sides would not do the same work."""

    turns = ()

    def _prepare_request_data(self, messages, *args, **kwargs):
        # The filter flattens a conversation into one message, so the worked examples are put back as turns.
        return super()._prepare_request_data([*self.turns, *messages], *args, **kwargs)

    async def _agenerate(self, conversations, *args, **kwargs):
        # Unlike vLLM, llama-server repeats the reply that it goes on from, which would double the text at each step.
        replies = await super()._agenerate(conversations, *args, **kwargs)
        for messages, reply in zip(conversations, replies):
            if messages[-1].role == "assistant":
                reply["content"] = (reply["content"] or "").removeprefix(messages[-1].content)
        return replies


async def answer(job):
    model = LlamaServerModel(job["url"], "none", "model", max_completion_tokens=job["stepTokens"])
    model.turns = job["messages"][:-1]
    steps = StepGeneration(job["steps"], job["stepEnd"], job["lastStep"], job["temperature"])
    search = ParticleFiltering(steps, CallersVerifier())
    started = time.perf_counter()
    reply = await search.ainfer(model, job["messages"][-1]["content"], job["particles"])
    return {"text": reply["content"], "seconds": time.perf_counter() - started}


while line := sys.stdin.readline():
    say(asyncio.run(answer(json.loads(line))))
