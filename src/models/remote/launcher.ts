/**
 * Sends the samples of one prompt so that it is paid for once: in one request where the server has `n`, and otherwise
 * behind one request that leads and fills the server's cache.
 */
import { groupBy } from "../../support/group-by.js";
import type { Profile } from "./profile.js";
import type { WireReply } from "./wire/reply.js";

interface Sent {
  reply: WireReply;
  outcome: unknown;
}

export interface Launchable {
  readonly isOver: boolean;
  /** Samples with equal keys can share a request. Undefined for one that needs its own. */
  readonly groupKey: string | undefined;
  /** Among its prompt's samples. Those of one request have consecutive places, as their seeds will be. */
  readonly place: number;
  readonly exchange: Sent | undefined;
  /** Sends one request for these samples, of which it is the first. */
  sendFor(samples: readonly Launchable[]): void;
}

/** A model may reason unseen for minutes, but has read its prompt long before. */
const MAX_LEAD_MS = 5000;

export class Launcher {
  /** Several requests will hold the prompt, and it is long enough to be cached. */
  isShared = false;
  private isCached = false;
  private waiting: Launchable[] = [];
  private leader: { exchange: Sent; timer: NodeJS.Timeout } | undefined;

  constructor(
    private readonly profile: Pick<Profile, "mostChoices">,
    private readonly isCacheable: boolean,
  ) {}

  add(sample: Launchable): void {
    if (!this.isCacheable && sample.groupKey === undefined) sample.sendFor([sample]);
    // Those that start together have all come by then.
    else if (this.waiting.push(sample) === 1) setImmediate(() => this.launch());
  }

  /** Lets the others go once the leader has begun its reply. If it ended without one, another leads. */
  checkLeader(): void {
    const { reply, outcome } = this.leader?.exchange ?? {};
    if (reply && (reply.received > 0 || outcome)) this.release(reply.received > 0 || reply.finish !== undefined);
  }

  private release(isCached: boolean): void {
    clearTimeout(this.leader?.timer);
    this.leader = undefined;
    this.isCached = isCached;
    // By then the run has heard of the leader's fate, and has learnt from a refusal.
    setImmediate(() => this.launch());
  }

  private launch(): void {
    if (this.leader) return;
    const requests = this.requestsFor(this.waiting.splice(0).filter(({ isOver }) => !isOver));
    this.isShared ||= this.isCacheable && requests.length > 1;
    const mustLead = this.isShared && !this.isCached;
    if (mustLead) this.waiting = requests.splice(1).flat();
    for (const samples of requests) samples[0]?.sendFor(samples);
    const exchange = mustLead ? requests[0]?.[0]?.exchange : undefined;
    if (exchange) this.leader = { exchange, timer: setTimeout(() => this.release(true), MAX_LEAD_MS) };
  }

  private requestsFor(samples: readonly Launchable[]): Launchable[][] {
    const requests: Launchable[][] = [];
    for (const [key, alike] of groupBy(samples, ({ groupKey = "" }) => groupKey)) {
      const most = key === "" ? 1 : this.profile.mostChoices;
      let request: Launchable[] = [];
      for (const sample of alike.sort((a, b) => a.place - b.place)) {
        const follows = request.at(-1)?.place === sample.place - 1 && request.length < most;
        if (follows) request.push(sample);
        else {
          request = [sample];
          requests.push(request);
        }
      }
    }
    return requests;
  }
}
