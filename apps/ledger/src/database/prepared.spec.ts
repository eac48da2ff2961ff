import { clientOf, connectPostgres, startLedger, startPostgres } from '@turnyard/testing';

it('records turns while a newer ledger adds columns to the tables of its prepared statements', async () => {
  const { url } = await startPostgres();
  const { spend } = clientOf((await startLedger(url)).address);
  const reply = JSON.stringify({ usage: { input_tokens: 10, output_tokens: 1 } });
  const record = (turn) => spend.recordUsage({ session: 's', turn, model: 'claude-sonnet-4-5', reply });
  // A repeat reads the whole of the first record.
  for (const turn of [1, 1]) await record(turn);

  const newer = await connectPostgres(url);
  await newer.query('alter table reservations add column later text; alter table usage add column later text');
  for (const turn of [1, 2, 2]) expect((await record(turn)).usage).toMatchObject({ turn, tokens: { input: 10 } });
});
