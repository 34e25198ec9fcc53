/** A Python function to complete, as in HumanEval. */
export interface CodeTask {
  /** The signature and docstring: all that a strategy may see. */
  prompt: string;
  entryPoint: string;
}
