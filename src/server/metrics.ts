/** Prometheus's text format, version 0.0.4. No label takes a value that a client made up. */

import type { Usage } from "../runtime/usage.js";
import type { AdmissionQueue } from "./admission-queue.js";
import type { HttpExchange } from "./http/exchange.js";

export const METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

const BUCKETS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, Number.POSITIVE_INFINITY];

type Labels = HttpExchange["labels"];
type Sample = [suffix: string, value: number];
export type Spent = Partial<Usage>;

const escaped = (value: string): string => value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");

function add(counts: Map<string, number>, labels: string, amount = 0): void {
  if (amount > 0) counts.set(labels, (counts.get(labels) ?? 0) + amount);
}

function family(name: string, type: string, help: string, samples: Iterable<Sample>): string {
  const lines = Array.from(samples, ([suffix, value]) => `${name}${suffix} ${value}\n`);
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}

export class Metrics {
  private readonly requests = new Map<string, number>();
  private readonly tokens = new Map<string, number>();
  private readonly cost = new Map<string, number>();
  private readonly latency = new Map<string, { counts: number[]; sum: number }>();

  constructor(private readonly queues: Record<string, AdmissionQueue>) {}

  answered({ route, model, strategy }: Labels, status: number, seconds: number): void {
    add(this.requests, `{route="${route}",model="${escaped(model)}",strategy="${strategy}",status="${status}"}`, 1);
    if (route !== "chat" || status !== 200) return;
    const histogram = this.latency.get(strategy) ?? { counts: BUCKETS.map(() => 0), sum: 0 };
    this.latency.set(strategy, histogram);
    histogram.sum += seconds;
    const bucket = BUCKETS.findIndex((bound) => seconds <= bound);
    histogram.counts[bucket] = (histogram.counts[bucket] as number) + 1;
  }

  spent({ model, strategy }: Labels, usage: Spent): void {
    const labels = `model="${escaped(model)}",strategy="${strategy}"`;
    add(this.tokens, `{${labels},kind="prompt"}`, usage.promptTokens);
    add(this.tokens, `{${labels},kind="generated"}`, usage.generatedTokens);
    add(this.tokens, `{${labels},kind="verifier"}`, usage.verifierTokens);
    add(this.cost, `{${labels}}`, usage.cost);
  }

  text(): string {
    const perBackend = (count: "running" | "waiting"): Sample[] =>
      Object.entries(this.queues).map(([backend, queue]) => [`{backend="${backend}"}`, queue[count]]);
    const { rss, heapUsed } = process.memoryUsage();
    const { user, system } = process.cpuUsage();
    return [
      family("thinkfold_requests_total", "counter", "Requests by outcome; 499 is a client that left.", this.requests),
      family("thinkfold_tokens_total", "counter", "Tokens read and generated.", this.tokens),
      family("thinkfold_cost_total", "counter", "Money spent, in the currency of the prices.", this.cost),
      family("thinkfold_request_duration_seconds", "histogram", "Chat requests that succeeded.", this.histograms()),
      family("thinkfold_requests_in_flight", "gauge", "Chat requests at work.", perBackend("running")),
      family("thinkfold_requests_queued", "gauge", "Chat requests that wait for a place.", perBackend("waiting")),
      family("process_resident_memory_bytes", "gauge", "Resident memory, without an engine's.", [["", rss]]),
      family("process_cpu_seconds_total", "counter", "CPU time, without an engine's.", [["", (user + system) / 1e6]]),
      family("nodejs_heap_size_used_bytes", "gauge", "JavaScript heap in use.", [["", heapUsed]]),
    ].join("");
  }

  private *histograms(): Iterable<Sample> {
    for (const [strategy, { counts, sum }] of this.latency) {
      let total = 0;
      for (const [index, bound] of BUCKETS.entries()) {
        total += counts[index] as number;
        yield [`_bucket{strategy="${strategy}",le="${Number.isFinite(bound) ? bound : "+Inf"}"}`, total];
      }
      yield [`_sum{strategy="${strategy}"}`, sum];
      yield [`_count{strategy="${strategy}"}`, total];
    }
  }
}
