import { z } from "zod";
import { jsonBodyOf } from "../support/http.js";
import { type HubClient, TransientFailure } from "./client.js";

export interface HubFile {
  path: string;
  bytes: number;
  /** Only large (LFS) files have one. */
  sha256?: string;
  gitHash?: string;
}

const MAX_ATTEMPTS = 3;
const MAX_PAGES = 100;
const MAX_PAGE_BYTES = 20e6;

export const gitHashSchema = z.string().regex(/^[0-9a-f]{40}$/);

// Hashes become file names, so any other text is dropped. A gated repository sends asterisks.
const pageSchema = z.array(
  z.object({
    type: z.string(),
    path: z.string(),
    size: z.number().int().min(0).default(0),
    oid: gitHashSchema.optional().catch(undefined),
    lfs: z
      .object({ oid: z.string().regex(/^[0-9a-f]{64}$/) })
      .optional()
      .catch(undefined),
  }),
);

/** Whether a listed path stays inside the folder that it is joined to, on every platform. */
function staysInside(path: string): boolean {
  return path.split("/").every((segment) => /^[^\\:\p{Cc}]+$/u.test(segment) && !/^[. ]+$/.test(segment));
}

async function getJson<T>(client: HubClient, url: URL, schema: z.ZodType<T>): Promise<{ value: T; next?: URL }> {
  const response = await client.get(url);
  const value = schema.safeParse(await jsonBodyOf(response, MAX_PAGE_BYTES)).data;
  if (value === undefined) throw new TransientFailure("the reply is not a list of files");
  const next = /<([^>]+)>;\s*rel="next"/.exec(response.headers.link ?? "")?.[1];
  return { value, next: next !== undefined && URL.canParse(next, url.href) ? new URL(next, url) : undefined };
}

/** The files on the repository's main branch. */
export async function listFiles(client: HubClient): Promise<HubFile[]> {
  const files: HubFile[] = [];
  let next: URL | undefined = client.url(`${client.apiPath}/tree/main?recursive=true&expand=false`);
  for (let pages = 0; next !== undefined && pages < MAX_PAGES; pages++) {
    const url: URL = next;
    const page = await client.retrying({ what: client.repo, attempts: MAX_ATTEMPTS }, () =>
      getJson(client, url, pageSchema),
    );
    for (const { type, path, size, oid, lfs } of page.value) {
      if (type === "file" && staysInside(path)) files.push({ path, bytes: size, sha256: lfs?.oid, gitHash: oid });
    }
    next = page.next;
  }
  return files;
}

/** The commit of the main branch, where the server tells it. Not every mirror does. */
export async function findCommit(client: HubClient): Promise<string | undefined> {
  const url = client.url(`${client.apiPath}/revision/main`);
  const reply = await getJson(client, url, z.object({ sha: gitHashSchema })).catch(() => undefined);
  return reply?.value.sha;
}
