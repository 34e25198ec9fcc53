/**
 * A lock between processes that outlives no holder. Each contender leaves a claim under a name of its own and then
 * looks for others: alone, it holds the lock; otherwise it withdraws and tries again. Of two that overlap, at least
 * one sees the other. No name is used twice, so clearing a dead claim can never remove a live one, which is the race
 * in locks that take over one fixed file.
 */
import { mkdir, readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { newOwnerName, ownerHasDied, ownerIsHere, withHeartbeat } from "./owner.js";

const RETRY_MS = 100;
const HELD_AFTER_MS = 300;
const MAX_SILENCE_MS = 20_000;

export interface Lock {
  folder: string;
  /** Must not hold "@". */
  name: string;
  /** How long a holder may go without a heartbeat before it counts as dead. */
  silenceMs?: number;
  /** Called once a rival's heartbeat shows that it lives. It may throw, to give up instead of waiting. */
  onLiveRival?(): void;
}

/** When each rival's heartbeat last changed, by our own clock: another machine's may be wrong. */
type Heartbeats = Map<string, { touched: number; seenAt: number }>;

async function hasRival(lock: Lock, ownClaim: string, heartbeats: Heartbeats): Promise<boolean> {
  let found = false;
  for (const claim of await readdir(lock.folder)) {
    const [name, owner = ""] = claim.split("@");
    if (name !== lock.name || claim === ownClaim) continue;
    const path = join(lock.folder, claim);
    const touched = (await stat(path).catch(() => undefined))?.mtimeMs;
    if (touched === undefined) continue;
    const known = heartbeats.get(claim);
    const seenAt = known?.touched === touched ? known.seenAt : performance.now();
    heartbeats.set(claim, { touched, seenAt });
    if (known && known.touched !== touched) lock.onLiveRival?.();
    const silent = performance.now() - seenAt > (lock.silenceMs ?? MAX_SILENCE_MS);
    // Contenders withdraw within moments, so a claim that stays is a holder's.
    const isHeld = performance.now() - seenAt > HELD_AFTER_MS && ownerIsHere(owner);
    if (ownerHasDied(owner)) await rm(path, { force: true });
    else if (isHeld && lock.onLiveRival) lock.onLiveRival();
    else if (silent) await rm(path, { force: true });
    else found = true;
  }
  return found;
}

export async function withLock<T>(
  lock: Lock,
  { signal, onWait }: { signal?: AbortSignal | undefined; onWait?: () => void },
  work: () => Promise<T>,
): Promise<T> {
  await mkdir(lock.folder, { recursive: true });
  const heartbeats: Heartbeats = new Map();
  for (let attempt = 0; ; attempt++) {
    signal?.throwIfAborted();
    const claim = `${lock.name}@${newOwnerName()}`;
    const path = join(lock.folder, claim);
    try {
      await writeFile(path, "");
      if (!(await hasRival(lock, claim, heartbeats))) return await withHeartbeat(path, work);
    } finally {
      await rm(path, { force: true, maxRetries: 3 }).catch(() => undefined);
    }
    if (attempt === 0) onWait?.();
    // The random part keeps two contenders from withdrawing in step for ever.
    await sleep(RETRY_MS * (0.5 + Math.random()), undefined, { signal });
  }
}
