import { judgeCalls, judgeMoney } from './judge';
import { planKills } from './kills';

const judged = (errorCode, times, notices = []) =>
  judgeCalls([{ tool: 'edit_file', mark: 'm', callId: 't1_1', errorCode }], () => times, notices).join();

it('finds a change that is lost, made twice, or made though its client was told otherwise', () => {
  expect([judged('', 1), judged('OUTCOME_UNKNOWN', 0), judged('OUTCOME_UNKNOWN', 1)]).toEqual(['', '', '']);
  expect(judged('', 0)).toMatch('is lost');
  expect(judged('OUTCOME_UNKNOWN', 2)).toMatch('ran 2 times');
  expect(judged('UNAVAILABLE', 1)).toMatch('had its effect');
  expect(judged('CANCELLED', 1)).toMatch('had its effect');
  expect(judged('INTERNAL', 0)).toMatch('failed with INTERNAL');
});

it('excuses a loss only if that very call was named', () => {
  expect(judged('', 0, ['without the changes of: t1_1 (a write to log). All'])).toBe('');
  expect(judged('', 0, ['without the changes of: t1_11 (a write to log). All'])).toMatch('is lost');
});

it('finds a turn that is paid for twice, or not at all', () => {
  expect(['0.00315', '0.0063', undefined].map((usd) => judgeMoney('It', usd, 1).length)).toEqual([0, 1, 1]);
});

it('plans the same kills for the same seed, with each victim in each round', async () => {
  const victims = [...'abcdefgh'];
  expect(await planKills(victims, 1, 100)).toEqual(await planKills(victims, 1, 100));
  expect(await planKills(victims, 1, 100)).not.toEqual(await planKills(victims, 2, 100));
  expect(new Set((await planKills(victims, 1, 8)).map(({ victim }) => victim)).size).toBe(8);
});
