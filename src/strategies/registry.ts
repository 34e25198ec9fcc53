import { direct } from "./baselines/direct.js";
import { greedy } from "./baselines/greedy.js";
import { single } from "./baselines/single.js";
import type { StrategyDefinition } from "./definition.js";
import { cons } from "./selection/cons.js";

/** The one list of strategies. Each one's options are checked against its definition before it runs. */
export const STRATEGIES: readonly StrategyDefinition<never>[] = [direct, single, greedy, cons];
