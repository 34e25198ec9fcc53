"""Makes a reference for bench/parity with PyTorch, in float32: allow 4 GB of memory a billion parameters.

python bench/support/parity_reference.py MODEL CASES.json > REFERENCE.json

Each case has `messages`, the `reply` to score and, optionally, `thinking`. A reference is such a list under `cases`
too, so it can be given as CASES.json to make it again.
"""

import json
import math
import sys
from datetime import date

import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer

G, RHO = 0.5, 0.85
# Recorded because some chat templates write it into the prompt.
TODAY = date.today()

name, cases_path = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(name)
model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
layers = model.model.layers
# Read from the layers themselves, because the last of transformers' hidden states is already normalised.
states = []
for layer in layers:
    layer.register_forward_hook(lambda _layer, _inputs, output: states.append(output[0]))


def entropy(probabilities):
    return torch.special.entr(probabilities).sum(-1) / math.log(2)


def rounded(values):
    return values.double().round(decimals=4).tolist()


def score(case: dict) -> dict:
    given = {key: case[key] for key in ("messages", "thinking", "reply") if key in case}
    switch = {"enable_thinking": case["thinking"]} if "thinking" in case else {}
    prompt = tokenizer.apply_chat_template(case["messages"], add_generation_prompt=True, return_dict=False, **switch)
    reply = tokenizer(case["reply"], add_special_tokens=False).input_ids
    states.clear()
    model.model(torch.tensor([prompt + reply[:-1]]), use_cache=False)
    # All layers go through the output matrix at once, which is much faster than one by one.
    logits = model.lm_head(model.model.norm(torch.stack([state[len(prompt) - 1 :] for state in states])))
    logprobs = logits[-1].log_softmax(-1)
    final = logprobs.exp()
    final_entropy = entropy(final)
    lenses = (row.softmax(-1) for row in logits)
    bits = torch.stack([entropy((final + lens) / 2) - (final_entropy + entropy(lens)) / 2 for lens in lenses], dim=1)
    return given | {
        "promptTokens": prompt,
        "greedyTokens": reply,
        "logprob": rounded(logprobs[range(len(reply)), reply]),
        "selfCertainty": rounded(-logprobs.mean(-1) - math.log(logprobs.shape[-1])),
        "settlingDepth": ((bits <= G).int().argmax(1) + 1).tolist(),
        "divergence": rounded(bits.clamp(min=0)),
    }


with open(cases_path, encoding="utf-8") as file, torch.no_grad():
    cases = [score(case) for case in json.load(file)["cases"]]
source = f"PyTorch {torch.__version__}, transformers {transformers.__version__}, float32"
reference = {"model": name, "source": source, "date": str(TODAY), "layers": len(layers), "g": G, "rho": RHO}
print(json.dumps(reference | {"cases": cases}, separators=(",", ":")))
