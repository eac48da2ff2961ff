import { loadCounter } from '..';
import { call, reply, result, startSession, words } from '../context/session.fixture';

const model = 'claude-sonnet-4-5';
const counter = await loadCounter(model);

/** Each estimate after the first, over the count of a provider with this vocabulary and this overhead. */
function estimates({ ratio, overhead, task }, turns) {
  const session = startSession({ model, counter, task: words(task) });
  let thought = 0;
  const truthOf = ({ decisions }) => Math.round(overhead + thought + (decisions.counted - thought) * ratio);
  let request = session.render();
  return turns.map(({ thinking = 0, output }, index) => {
    const calls = [call(`c${index}`, {})];
    const usage = { inputTokens: truthOf(request), outputTokens: thinking + 6 };
    session.add(reply({ calls, hasReasoning: thinking > 0, ...usage }), result(`c${index}`, words(output)));
    thought += thinking;
    request = session.render();
    return request.tokens / truthOf(request);
  });
}

test.each([346, 700])('an overhead of %d on a short request is not taken for a finer vocabulary', (overhead) => {
  const [share] = estimates({ ratio: 1.2, overhead, task: 3 }, [{ output: 12_000 }]);
  expect(share).toBeGreaterThan(1);
  expect(share).toBeLessThan(1.45);
});

test('reasoning is taken at the count that the provider gave for it', () => {
  const [share] = estimates({ ratio: 1.2, overhead: 346, task: 3 }, [{ thinking: 4500, output: 5 }]);
  expect(share).toBeCloseTo(1, 1);
});

test.each([1, 1.3, 1.6, 2.2])('a vocabulary of %d times the tokens is allowed for, also amid reasoning', (ratio) => {
  const turns = [{ thinking: 3000, output: 50 }, { output: 50 }, { output: 20_000 }];
  expect(Math.min(...estimates({ ratio, overhead: 346, task: 1200 }, turns))).toBeGreaterThan(0.99);
});
