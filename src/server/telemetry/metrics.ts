/** What `/metrics` shows. No label takes a value that a client made up. */
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Result } from "../../runtime/result.js";
import type { ModelUsage } from "../../runtime/usage.js";
import type { AdmissionQueue } from "../admission-queue.js";
import type { HttpExchange } from "../http/exchange.js";

/** A counter throws on an amount that is not finite, which an upstream's `usage` could give. */
function add(counter: Counter, labels: Record<string, string>, amount = 0): void {
  if (amount > 0 && Number.isFinite(amount)) counter.inc(labels, amount);
}

export class Metrics {
  readonly registry = new Registry();
  private readonly requests = new Counter({
    name: "thinkfold_requests_total",
    help: "Requests by outcome; 499 is a client that left.",
    labelNames: ["route", "model", "strategy", "status"],
    registers: [this.registry],
  });
  private readonly tokens = new Counter({
    name: "thinkfold_tokens_total",
    help: "Tokens read and generated.",
    labelNames: ["model", "strategy", "kind"],
    registers: [this.registry],
  });
  private readonly cost = new Counter({
    name: "thinkfold_cost_total",
    help: "Money spent, in the currency of the prices.",
    labelNames: ["model", "strategy"],
    registers: [this.registry],
  });
  private readonly latency = new Histogram({
    name: "thinkfold_request_duration_seconds",
    help: "Requests for a chat completion, a response or a message that succeeded.",
    labelNames: ["strategy"],
    buckets: [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600],
    registers: [this.registry],
  });
  private readonly confidence = new Histogram({
    name: "thinkfold_confidence",
    help: "The confidence of the answers that have one.",
    labelNames: ["model", "strategy", "kind"],
    buckets: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1],
    registers: [this.registry],
  });

  constructor(queues: Record<string, AdmissionQueue>) {
    const perBackend = (name: string, help: string, count: "running" | "waiting"): Gauge =>
      new Gauge({
        name,
        help,
        labelNames: ["backend"],
        registers: [this.registry],
        collect() {
          for (const [backend, queue] of Object.entries(queues)) this.set({ backend }, queue[count]);
        },
      });
    perBackend("thinkfold_requests_in_flight", "Requests at work.", "running");
    perBackend("thinkfold_requests_queued", "Requests that wait for a place.", "waiting");
    // The default of 10 ms would wake an idle server a hundred times a second.
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
  }

  answered({ labels: { route, model, strategy }, status, record }: HttpExchange): void {
    this.requests.inc({ route, model, strategy, status });
    if (record.operation === "chat" && status === 200) this.latency.observe({ strategy }, record.seconds);
  }

  decided({ labels: { model, strategy } }: HttpExchange, { confidence, confidenceKind: kind }: Result): void {
    if (confidence !== null) this.confidence.observe({ model, strategy, kind }, confidence);
  }

  /** Adds it to the request's own bill too. */
  spent({ labels: { model, strategy }, record }: HttpExchange, usage: Partial<ModelUsage>): void {
    record.bills.push(usage);
    add(this.tokens, { model, strategy, kind: "prompt" }, usage.promptTokens);
    add(this.tokens, { model, strategy, kind: "generated" }, usage.generatedTokens);
    add(this.tokens, { model, strategy, kind: "verifier" }, usage.verifierTokens);
    add(this.cost, { model, strategy }, usage.cost);
  }
}
