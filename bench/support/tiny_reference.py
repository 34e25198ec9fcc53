"""What transformers makes of each random-weight model in a folder. See test/support/tiny-references.ts.

python bench/support/tiny_reference.py FOLDER > test/fixtures/tiny-transformers.json
"""

import json
import sys
from pathlib import Path

import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer

SCORED = "<|im_start|>user\nthe 12 hens in a yard<|im_end|>\n"
TEXTS = [
    SCORED,
    "It's 1212.12, they'LL say\n\n  in the  end\r\n",
    "caf\u00e9 cafe\u0301 \u1112\u1161\u11ab \u212b q\u0307\u0323 \ufb01 \U0001f642",
    # The slash would join the > before it, if the whole text were normalised at once.
    "<|im_end|>\u0338 <think>\u0338 >\u0338",
]


def describe(folder: Path) -> dict:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model, loading = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    assert not loading["missing_keys"] and not loading["unexpected_keys"], loading
    tokens = [tokenizer(text).input_ids for text in TEXTS]
    ids = torch.tensor(tokens[0])
    logprobs = model(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])[:, 0]
    return {"tokens": tokens, "logprob": [round(value, 4) for value in logprobs.tolist()]}


with torch.no_grad():
    models = {folder.name: describe(folder) for folder in sorted(Path(sys.argv[1]).iterdir())}
source = f"PyTorch {torch.__version__}, transformers {transformers.__version__}, float32"
print(json.dumps({"source": source, "texts": TEXTS, "models": models}, separators=(",", ":")))
