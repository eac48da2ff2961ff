import type { ToolSchema } from '@turnyard/providers';
import type { Section } from '../context/segments';
import { refusal, type Fault } from '../plan/fault';
import type { Stage } from '../plan/plan';
import type { Settings } from '../plan/settings';
import { BUILT_IN_SLOTS, slotsIn, type Template } from '../plan/template';
import type { Counter } from '../tokens/counter';
import { DEFAULT_SYSTEM, layOut, layOutWithoutPlan } from './layout';
import { cuttables, MEMORY_SLOTS, type Memory } from './memory';
import { readingText, type Files } from './reading';
import { overflow, roomAfter, shareOf, takeRoom } from './room';
import { slotFaults, taskSlots } from './slots';

export interface OpeningRequest {
  settings: Settings;
  tools: ToolSchema[];
  /** None for a session without a plan, whose first message is the client's. */
  stage?: Stage;
  /** The index of the milestone that is being worked on. */
  milestone?: number;
  /** The client's own system prompt. It is not a template. */
  system?: string;
  slots?: Record<string, string>;
  files?: Files;
  memory?: Memory;
}

export interface Part {
  section: Section;
  text: string;
}

/** All that stays the same for a session's life. It is stored as JSON. */
export interface Opening {
  version: 1;
  settings: Settings;
  tools: ToolSchema[];
  system: Part[];
  message: Part[];
  notesShown: number;
}

const SECTIONS = new Map<string, Section>([
  ['knowledge', 'knowledge'],
  ['open_bugs', 'bugs'],
  ['handoff', 'handoff'],
  ['reading', 'reading'],
  ['transcript', 'transcript'],
]);

/** Values are placed, never searched, so nothing in them is expanded. */
function fill(template: Template, values: Map<string, string>, own: Section): Part[] {
  const parts: Part[] = [];
  for (const each of template) {
    const text = (typeof each === 'string' ? each : (values.get(each.slot) ?? '')).toWellFormed();
    const section = (typeof each !== 'string' && SECTIONS.get(each.slot)) || own;
    const last = parts.at(-1);
    if (last?.section === own && section === own) last.text += text;
    else if (text) parts.push({ section, text });
  }
  return parts.some(({ text }) => text.trim()) ? parts : [];
}

/** The opening as far as it can be made, and every reason why it must be refused. */
export function inspectOpening(request: OpeningRequest, counter: Counter): { opening: Opening; faults: Fault[] } {
  const { settings, tools, stage, slots = {}, memory = { notes: [], bugs: [] } } = request;
  const faults: Fault[] = [];
  const lists = cuttables(
    memory,
    tools.some(({ name }) => name === 'recall'),
  );
  const values = new Map(
    Object.entries({ ...stage?.slots, ...slots, ...(stage && taskSlots(stage, request.milestone)) }),
  );
  values.set('reading', stage ? readingText(stage, request.files ?? new Map(), faults) : '');
  for (const slot of MEMORY_SLOTS) values.set(slot, lists[slot].show([]));

  const wanted = BUILT_IN_SLOTS.filter((slot) =>
    slot === 'transcript'
      ? lists.transcript.items.length > 0 && settings.earlierTranscriptTokens > 0
      : values.get(slot),
  );
  const system = request.system ? [request.system] : (stage?.templates.system ?? (stage ? [DEFAULT_SYSTEM] : []));
  const remembered = wanted.filter((slot) =>
    MEMORY_SLOTS.some((each) => each === slot && lists[each].items.length > 0),
  );
  const templates = stage ? layOut(stage, system, wanted) : layOutWithoutPlan(system, remembered);
  const used = slotsIn(templates.system, templates.opening);
  faults.push(...slotFaults(used, values, Object.keys(slots), stage));

  const parts = () => ({
    system: fill(templates.system, values, 'system'),
    message: fill(templates.opening, values, 'template'),
  });
  const least: Opening = { version: 1, settings, tools, ...parts(), notesShown: 0 };
  const room = roomAfter(least, counter);
  if (room.tokens < 0 || room.bytes < 0)
    return { opening: least, faults: [...faults, overflow(least, room, stage, counter)] };

  let notesShown = 0;
  for (const slot of MEMORY_SLOTS) {
    const uses = used.filter((each) => each.slot === slot).length;
    if (uses === 0) continue;
    const { text, shown } = takeRoom(room, lists[slot], { uses, share: shareOf(slot, settings), counter });
    values.set(slot, text);
    if (slot === 'knowledge') notesShown = shown;
  }
  return { opening: { ...least, ...parts(), notesShown }, faults };
}

/** Refuses with PROMPT_REFUSED, naming every fault with its file, line and slot. */
export function assembleOpening(request: OpeningRequest, counter: Counter): Opening {
  const { opening, faults } = inspectOpening(request, counter);
  if (faults.length > 0) throw refusal('PROMPT_REFUSED', faults);
  return opening;
}
