import { setTimeout as sleep } from 'node:timers/promises';
import { BudgetPeriod } from '@turnyard/sdk';
import { eventually, scratch } from '@turnyard/testing';
import { Job } from './job';
import { judgeMoney } from './judge';
import { untilTurns } from './kills';
import { PATIENCE_MS, Tally } from './tally';
import { findLeaks, type Target } from './target';

/** Keeps agents at work while `meanwhile` runs, and then checks the sums and looks for leaks. Once for an install. */
export async function underLoad(
  install: Target,
  agents: number,
  meanwhile: (tally: Tally) => Promise<void>,
  jobEveryMs = 0,
) {
  const { budgets, spend } = install.ledger;
  const tally = new Tally();
  const stop = new AbortController();
  const source = scratch({ log: 'END\n' });
  const month = new Date().getUTCMonth();
  await budgets.setBudget({ period: BudgetPeriod.MONTH, limitUsd: '1000000' });

  let jobs = 0;
  async function work(): Promise<void> {
    while (!stop.signal.aborted) {
      const name = `job-${++jobs}`;
      const paced = sleep(jobEveryMs);
      await new Job(install, tally, name)
        .run(source, stop.signal)
        .catch((error: unknown) => tally.findings.push(`${name} could not go on: ${(error as Error).stack}`));
      await paced;
    }
  }
  const working = Promise.all(Array.from({ length: agents }, work));
  try {
    await untilTurns(tally, agents);
    await meanwhile(tally);
  } catch (error) {
    tally.findings.push(String(error));
  }
  stop.abort();
  await working;

  try {
    const { total } = await tally.persist(() => spend.spend({}));
    const [budget] = (await tally.persist(() => budgets.listBudgets({}))).budgets;
    tally.findings.push(
      ...judgeMoney('The whole spend', total?.costUsd, tally.turns),
      ...(month === new Date().getUTCMonth() ? judgeMoney("The budget's spend", budget?.spentUsd, tally.turns) : []),
      ...judgeMoney("The budget's reservation", budget?.reservedUsd, 0),
    );
    // Clean-up goes on behind the replies. A stale copy may take a minute to be noticed.
    await eventually(async () => {
      const leaks = await findLeaks(install);
      if (leaks.length > 0) throw new Error(leaks.join(' '));
    }, PATIENCE_MS);
  } catch (error) {
    tally.findings.push((error as Error).message);
  }
  return tally;
}
