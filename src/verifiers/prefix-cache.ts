import type { Solution } from "../runtime/verifier.js";

interface Node<Value> {
  value: Promise<Value>;
  next: Map<string, Node<Value>>;
}

/** A trie that computes one value per distinct prefix of steps, however many solutions share it. */
export class PrefixCache<Value> {
  private readonly questions = new Map<string, Map<string, Node<Value>>>();

  /** One value a step. `work` is called in order, for the steps that are new, with the value of the step before. */
  async along(
    question: Solution["question"],
    steps: readonly string[],
    work: (index: number, before: Value | undefined) => Promise<Value>,
  ): Promise<Value[]> {
    let known = this.questions.get(question) ?? new Map<string, Node<Value>>();
    this.questions.set(question, known);
    const values: Value[] = [];
    for (const [index, step] of steps.entries()) {
      const node = known.get(step) ?? { value: work(index, values.at(-1)), next: new Map() };
      known.set(step, node);
      values.push(await node.value);
      known = node.next;
    }
    return values;
  }
}
