import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { atEnd } from '@turnyard/testing';
import { SMTPServer } from 'smtp-server';

export type Mailbox = Awaited<ReturnType<typeof startMailbox>>;

/** A mail server that counts the mails of each subject. */
export async function startMailbox(host = '127.0.0.1') {
  const counts = new Map<string, number>();
  const server = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 1,
    onData(stream, _session, done) {
      text(stream).then((mail) => {
        const subject = /^Subject: (.*)$/m.exec(mail)?.[1] ?? '';
        counts.set(subject, (counts.get(subject) ?? 0) + 1);
        done();
      }, done);
    },
  });
  // A gateway that is killed resets its connection.
  server.on('error', () => undefined);
  const listening = server.listen(0, host);
  await once(listening, 'listening');
  atEnd(() => new Promise<void>((resolve) => server.close(resolve)));
  const url = `smtp://${host}:${(listening.address() as AddressInfo).port}`;
  return { counts, settings: { tenant: 'default', url, from: 'agent@example.invalid', allowPlaintext: true } };
}
