import { useEffect, useRef } from 'preact/hooks';
import { allPages, call, type Reply } from '../client';
import { count, href, lastWord, money, time } from '../format';
import { Show, useLoaded, usePages } from '../loading';
import { Badge, Heading } from '../parts/layout';
import { Text } from '../parts/text';
import type { Usage } from './costs';
import { Messages, Turn, type Entry } from './turn';

type Session = Reply<'getSession'>;

function CostChart({ usages }: { usages: Usage[] }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const isPriced = usages.some(({ costUsd }) => costUsd !== undefined);
  useEffect(() => {
    const drawn = import('./chart').then(
      ({ drawCosts }) => canvas.current && drawCosts(canvas.current, usages, isPriced),
    );
    return () => void drawn.then((chart) => chart?.destroy());
  }, [usages]);
  const title = `${isPriced ? 'Cost' : 'Tokens'} of each turn, by section`;
  return (
    <figure class="card chart">
      <figcaption>{title}</figcaption>
      <div>
        <canvas ref={canvas} role="img" aria-label={`${title}. Each turn below has its figures.`} />
      </div>
    </figure>
  );
}

function Totals({ of: { total } }: { of: Reply<'spend'> }) {
  const { total: tokens = 0, output = 0, cacheRead = 0 } = total?.tokens ?? {};
  const cost = total?.turns === 0 && total.unreportedTurns > 0 ? 'not reported' : money(total?.costUsd);
  const figures = {
    Cost: cost + (total?.costUsd && total.unpricedTurns + total.unreportedTurns > 0 ? ' so far' : ''),
    Turns: count(total?.turns ?? 0),
    Tokens: count(tokens),
    'Input from cache': `${Math.round((100 * cacheRead) / (tokens - output || 1))}%`,
  };
  return (
    <dl class="totals">
      {Object.entries(figures).map(([name, figure]) => (
        <div class="card">
          <dt class="quiet">{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

function Handoff({ session }: { session: string }) {
  const handoff = useLoaded(() => call('getHandoff', { session }), [session]);
  return (
    <Show of={handoff}>
      {({ text }) => (
        <p class="message">
          <span class="quiet">Handoff</span>
          <Text of={text} />
        </p>
      )}
    </Show>
  );
}

function Timeline({ of }: { of: Session }) {
  const { id: session } = of;
  const progress = [of.turn, of.awaitsReply, of.state];
  const totals = useLoaded(() => call('spend', { session }), progress);
  const usages = useLoaded(
    () =>
      allPages(
        (paging) => call('listUsage', { session, ...paging }),
        (page) => page.usages,
      ),
    progress,
  );
  const pages = usePages((pageToken) => call('listEntries', { session, pageToken, pageSize: 300 }), progress);

  const byTurn = new Map<number, Entry[]>();
  for (const { entries, turns } of pages.value ?? [])
    turns.forEach((turn, index) => byTurn.set(turn, [...(byTurn.get(turn) ?? []), entries[index] as Entry]));
  const lastTurn = pages.more ? Math.max(...byTurn.keys()) : of.turn;
  return (
    <>
      <Show of={totals}>{(spend) => <Totals of={spend} />}</Show>
      <Show of={usages}>{(all) => all.length > 0 && <CostChart usages={all} />}</Show>
      <Show of={pages}>
        {() => (
          <>
            <Messages entries={byTurn.get(0) ?? []} />
            <ol class="timeline">
              {Array.from({ length: lastTurn }, (_, index) => index + 1).map((turn) => (
                <Turn
                  session={session}
                  turn={turn}
                  entries={byTurn.get(turn) ?? []}
                  usage={usages.value?.find((usage) => usage.turn === turn)}
                />
              ))}
            </ol>
            {pages.more || (of.endTime && <Handoff session={session} />)}
          </>
        )}
      </Show>
    </>
  );
}

export function SessionPage({ id }: { id: string }) {
  const isOpen = (loaded?: Session) => lastWord(loaded?.state ?? '') === 'open';
  const session = useLoaded(() => call('getSession', { session: id }), [id], isOpen);
  return (
    <Show of={session}>
      {(loaded) => (
        <>
          <Heading title={[loaded.plan, loaded.stage].filter(Boolean).join(' / ') || 'Session'}>
            <Badge of={loaded.state} />
          </Heading>
          <p class="quiet facts">
            <code>
              <Text of={id} />
            </code>
            <span>{loaded.model}</span>
            <span>{time(loaded.createTime)}</span>
            {loaded.workspace && <a href={href('workspaces', loaded.workspace)}>workspace {loaded.workspace}</a>}
            {loaded.plan && <a href={href('notes', loaded.plan)}>notes and bugs</a>}
          </p>
          <Timeline of={loaded} />
        </>
      )}
    </Show>
  );
}
