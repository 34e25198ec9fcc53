"""Runs BARGAIN on recorded answers for bench/cascade.js, with which it trades lines of JSON."""

import json
import sys

from BARGAIN import BARGAIN_A, Oracle, Proxy


class Cheap(Proxy):
    def __init__(self, answers):
        super().__init__(verbose=False, max_workers=1)
        self.answers = answers

    def proxy_func(self, record):
        answer, probability = self.answers[int(record)]
        return answer, probability


class Strong(Oracle):
    def __init__(self, answers):
        super().__init__(verbose=False, max_workers=1)
        self.answers = answers

    def oracle_func(self, record, guess):
        answer = self.answers[int(record)]
        return answer == guess, answer


while line := sys.stdin.readline():
    job = json.loads(line)
    models = Cheap(job["cheap"]), Strong(job["strong"])
    batch = BARGAIN_A(*models, target=job["target"], delta=job["delta"], verbose=False, seed=job["seed"])
    _, asked = batch.process([str(index) for index in range(len(job["strong"]))], return_oracle_usage=True)
    print(json.dumps({"asked": asked}), flush=True)
