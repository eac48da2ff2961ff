import * as fc from 'fast-check';
import { createScreen } from './screen';

function shown(...chunks) {
  const screen = createScreen();
  return chunks.map(screen.write).join('') + screen.end();
}

const cases = [
  ['colours', '\x1b[1;31mFAIL\x1b[0m a.test\n', 'FAIL a.test\n'],
  ['a title and a link', '\x1b]0;make\x07\x1b]8;;file:///a\x1b\\a.c\x1b]8;;\x1b\\\n', 'a.c\n'],
  ['a hidden cursor and a character set', '\x1b[?25l\x1b(Bok\x1b[?25h', 'ok'],
  ['a progress bar', 'start\n 10%\r 50%\r100%\ndone', 'start\n100%\ndone'],
  ['a progress bar that ends on a return', ' 10%\r100%\r', '100%'],
  ['a progress bar that ends on CRLF', ' 10%\r100%\r\r\nnext', '100%\r\nnext'],
  ['a spinner that erases itself', '⠋\x1b[1G\x1b[0K⠙\x1b[1G\x1b[0Kadded 3 packages\n', 'added 3 packages\n'],
  ['a spinner of backspaces', 'wait |\b/\b-\bdone\n', 'wait done\n'],
  ['a block that is drawn again', 'log\na 0%\nb 0%\n\x1b[2Aa 9%\nb 5%\nend', 'log\na 9%\nb 5%\nend'],
  ['one line of a block', 'a 0%\nerror\n\x1b[2A\x1b[2Ka done\r\x1b[2Bend', 'a done\nerror\nend'],
  ['a block that is cleared', 'log\nRUNS a\nRUNS b\n\x1b[2A\x1b[JPASS\n', 'log\nPASS\n'],
  ['colour erased to the end of a line', '\x1b[01;31m\x1b[Khit\x1b[m\x1b[K rest\n', 'hit rest\n'],
  ['CRLF, tabs, a BOM and blank lines', '\ufeffa\r\n\r\n\tb\n\n', '\ufeffa\r\n\r\n\tb\n\n'],
];

test.each(cases)('%s, wherever the chunks break', (_, written, expected) => {
  expect(shown(written)).toBe(expected);
  expect(shown(...written)).toBe(expected);
  for (let at = 1; at < written.length; at++) expect(shown(written.slice(0, at), written.slice(at))).toBe(expected);
});

test('text without controls passes unchanged', async () => {
  const piece = fc.array(fc.constantFrom('\n', '\r\n', 'é', '😀', ' ', '[0m', '\0', 'x'.repeat(9000)), {
    maxLength: 150,
  });
  const chunks = fc.array(piece.map((parts) => parts.join('')));
  await fc.assert(
    fc.property(chunks, (written) => shown(...written) === written.join('')),
    { seed: 4, numRuns: 60 },
  );
});

test('it holds back little, of many lines or of one', () => {
  for (const chunk of ['y\n'.repeat(30_000), 'y'.repeat(60_000), `\x1b]${'y'.repeat(60_000)}`]) {
    const screen = createScreen();
    for (let count = 0; count < 20; count++) screen.write(chunk);
    expect(screen.end().length).toBeLessThan(300_000);
  }
});
