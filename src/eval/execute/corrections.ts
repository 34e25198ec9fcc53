/** What an evaluation's correction methods call on, and which datasets each of them can run on. */

import type { Dataset, PosedQuestion } from "../../datasets/dataset.js";
import { CRITIC } from "../../runtime/branch.js";
import { missingTool, toolsFor, toolsWanted } from "../../session/correction-tools.js";
import { formatOf, type Plan } from "../../session/plan.js";
import type { Session } from "../../session/session.js";
import { allWording } from "../../strategies/correction/wording.js";
import type { ChosenStrategy } from "../../strategies/spec.js";
import { digest } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { toolsIdentity } from "../../tools/toolbox.js";
import { functionSuffix } from "../../verifiers/identity.js";
import type { StrategyConfig } from "../plan/sweep.js";

export class Corrections {
  private constructor(
    private readonly session: Session,
    private readonly identity: { writing: string; searching: string },
  ) {}

  /** It reads the corpus, but loads no model. */
  static async open(session: Session): Promise<Corrections> {
    const critic = session.others.get(CRITIC);
    const writing = digest([critic && [critic.identity, critic.sampling], allWording(session.prompts)]);
    const searching = (await toolsIdentity(session)) + functionSuffix(session.search);
    return new Corrections(session, { writing, searching });
  }

  /** For a stored key: hashes of the critic and the prompts, and of the search tool where the strategy uses it. */
  identityOf(strategy: ChosenStrategy, asked?: PosedQuestion): string[] {
    const { writing, searching } = this.identity;
    const searches = !asked || toolsWanted(this.asking(strategy, asked)).includes("search");
    return searches ? [writing, searching] : [writing];
  }

  missingTool(strategy: ChosenStrategy, asked: PosedQuestion): string | undefined {
    return missingTool(this.asking(strategy, asked));
  }

  /**
   * For each dataset, the strategies that have their tools on most of its questions. One that has them on no dataset
   * is refused.
   */
  suited(
    configs: readonly StrategyConfig[],
    datasets: readonly Dataset[],
  ): { lists: StrategyConfig[][]; notes: string[] } {
    const lists = datasets.map((): StrategyConfig[] => []);
    const notes: string[] = [];
    for (const config of configs) {
      const lacks = datasets.map(({ questions }) => {
        const all = config.chosen.drafter ? questions.flatMap((one) => this.missingTool(config.chosen, one) ?? []) : [];
        return 2 * all.length > questions.length ? all[0] : undefined;
      });
      const [lack] = lacks.filter(Boolean);
      if (lacks.every(Boolean)) throw new InputError("bad-option", `${lack} Or leave ${config.strategy} out.`);
      for (const [index, list] of lists.entries()) if (!lacks[index]) list.push(config);
      const skipped = datasets.filter((_, index) => lacks[index]).map(({ name }) => name);
      if (lack) notes.push(`${config.strategy} was skipped on ${skipped.join(", ")}: ${lack}`);
    }
    return { lists, notes };
  }

  /** Refuses now, before any token is spent, a sandbox that does not work. */
  async tryTools(configs: readonly StrategyConfig[], questions: readonly PosedQuestion[]): Promise<void> {
    for (const { chosen } of configs.filter(({ chosen }) => chosen.drafter)) {
      const asked = questions.find((one) => !this.missingTool(chosen, one));
      if (asked) await toolsFor(this.asking(chosen, asked));
    }
  }

  private asking(strategy: ChosenStrategy, { question, format, code }: PosedQuestion): Plan {
    const { session } = this;
    const usual = (): Plan["format"] => (session.schema ? { type: "json" } : formatOf(question, {}));
    return { messages: [{ role: "user", content: question }], format: format ?? usual(), strategy, code, session };
  }
}
