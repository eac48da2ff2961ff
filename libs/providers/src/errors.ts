import { isObject } from './json';

const fieldsOf = (value: unknown) => (isObject(value) ? value : {});

/** The message of an error that came with a status of success, in a reply or in one of its stream's events. */
export function errorIn(raw: unknown): string | undefined {
  for (const event of [raw].flat().map(fieldsOf)) {
    // OpenRouter can put it in a choice. OpenAI's Responses put it in the response, or make it an event.
    const error =
      event.error ??
      fieldsOf(event.response).error ??
      fieldsOf([event.choices].flat()[0]).error ??
      (event.type === 'error' && event);
    const message = isObject(error) ? error.message : error;
    if (message && typeof message === 'string') return message;
  }
  return undefined;
}
