import type { Sampling } from "../../../runtime/model.js";

/** The sampling settings that a model's authors recommend. */
export type ModelSampling = Partial<Sampling>;

/** A whole, checked GGUF on this machine. */
export interface ModelFile {
  /** As the user gave it. */
  name: string;
  /** The GGUF, or the first part of a split one; llama.cpp finds the rest beside it by name. */
  path: string;
  /** The size of all parts. */
  bytes: number;
  /** From `generation_config.json`, else from the GGUF's `general.sampling.*` keys. */
  sampling: ModelSampling;
}

export type LocatedModel = Omit<ModelFile, "name">;

/** The files of one model, in a folder or a Hugging Face repository. Paths are relative and use `/`. */
export interface ModelFiles {
  /** Names the model in messages. */
  label: string;
  /** Each file's size in bytes, by path. */
  files: ReadonlyMap<string, number>;
  /** Where a file is on this machine, or will be once fetched. */
  locate(path: string): string;
  /** Brings these files to this machine. With `announce`, the size of any download is reported first. */
  fetch(paths: readonly string[], options?: { announce: boolean }): Promise<void>;
  /** A small piece of a file, without fetching the rest. */
  peek(path: string, start: number, length: number): Promise<Buffer>;
}
