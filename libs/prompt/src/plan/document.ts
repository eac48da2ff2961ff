import { isAlias, isCollection, isMap, isNode, isScalar, LineCounter, parseDocument, visit, type Node } from 'yaml';
import { unixText } from '../text';
import type { Fault, Place } from './fault';

export type Path = PropertyKey[];

/** A plan's YAML or JSON, which knows the line of every value. */
export interface PlanDocument {
  syntaxFaults: Fault[];
  /** It has a problem if an alias is unknown, holds itself, or multiplies past reason. */
  value(): { json: unknown } | { problem: string };
  /** Where the key or item is, or else the nearest one above it. */
  placeOf(path: Path): Place;
  /** A value as it stands in the file. */
  writtenAt(path: Path): { start: Place; text: string };
  remove(path: Path): boolean;
  set(path: Path, value: unknown): boolean;
}

export function parsePlanDocument(file: string, source: string): PlanDocument {
  const text = unixText(source);
  const lineCounter = new LineCounter();
  // The library's own check for repeated keys takes quadratic time.
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false });
  const at = (offset = 0): Place => ({ file, line: Math.max(1, lineCounter.linePos(offset).line) });
  /** Text copied from a web page can have one, which looks like any other space. */
  function aboutSpaceAt(offset: number): string {
    const { line } = at(offset);
    const written = text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]);
    return written.includes('\u00a0') ? ' The line has a no-break space (U+00A0): type a plain one.' : '';
  }
  // Past the first few, they only follow from those.
  const syntaxFaults = [...document.errors, ...document.warnings].slice(0, 5).map(({ pos, message }) => ({
    ...at(pos[0]),
    message: `This is not valid YAML or JSON: ${message}.${aboutSpaceAt(pos[0])}`,
  }));

  function value(): { json: unknown } | { problem: string } {
    try {
      // Through JSON, so that an alias that holds itself is found here.
      return { json: JSON.parse(JSON.stringify(document.toJS())) as unknown };
    } catch (error) {
      return { problem: (error as Error).message.split('\n')[0] ?? '' };
    }
  }

  const pairs = new Map<unknown, Map<string, { key: unknown; value: unknown }>>();
  // A text with such faults can be nested too deeply to walk.
  visit(syntaxFaults.length > 0 ? null : document, {
    Map(_, map, ancestors) {
      const byKey = new Map<string, { key: unknown; value: unknown }>();
      pairs.set(map, byKey);
      const holdsSlots = ancestors.length <= 7 && String((ancestors.at(-1) as { key?: unknown }).key) === 'slots';
      for (const pair of map.items) {
        const key = String(pair.key);
        if (byKey.has(key))
          syntaxFaults.push({ ...at((pair.key as Node).range?.[0]), message: `"${key}" is given twice.` });
        byKey.set(key, pair);
        // A slot's value arrives as typed: 1.10 is not 1.1.
        if (holdsSlots && isScalar(pair.value) && pair.value.value !== null) pair.value.value = pair.value.source;
      }
    },
  });

  function find(path: Path): { node: unknown; offset?: number } {
    let node: unknown = document.contents;
    let offset: number | undefined;
    for (const step of path) {
      const pair = pairs.get(node)?.get(String(step));
      const marker: unknown = isMap(node) ? pair?.key : isCollection(node) && node.items[step as number];
      if (!isNode(marker)) return { node: undefined, offset };
      offset = marker.range?.[0];
      node = pair ? pair.value : marker;
      if (isAlias(node)) node = node.resolve(document);
    }
    return { node, offset };
  }

  return {
    syntaxFaults,
    value,
    placeOf: (path) => at(find(path).offset),
    writtenAt(path) {
      const { node, offset } = find(path);
      const [start = offset, end = offset] = (isNode(node) && node.range) || [];
      return { start: at(start), text: text.slice(start, end) };
    },
    remove(path) {
      const { node } = find(path.slice(0, -1));
      return isCollection(node) && node.delete(path.at(-1));
    },
    set(path, given) {
      const { node } = find(path.slice(0, -1));
      if (isMap(node)) node.set(path.at(-1), given);
      return isMap(node);
    },
  };
}
