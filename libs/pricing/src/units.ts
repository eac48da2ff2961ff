/** What a cost is divided into. `other` is for charges by use, such as a web search. */
export const costKinds = ['input', 'cacheRead', 'cacheWrite', 'cacheWriteHour', 'output', 'other'] as const;
export type CostKind = (typeof costKinds)[number];

interface Unit {
  /** The name of its count. */
  count: string;
  kind: CostKind;
  /** The wider units whose counts include it, and whose rate it gets when it has none. */
  within: string[];
}

const unit = (count: string, kind: CostKind, ...within: string[]): Unit => ({ count, kind, within });

/** What replies report and genai-prices has rates for, by the rate's name, each before the units that include it. */
export const units = {
  cache_audio_read_mtok: unit(
    'cache_audio_read_tokens',
    'cacheRead',
    'cache_read_mtok',
    'input_audio_mtok',
    'input_mtok',
  ),
  cache_image_read_mtok: unit(
    'cache_image_read_tokens',
    'cacheRead',
    'cache_read_mtok',
    'input_image_mtok',
    'input_mtok',
  ),
  cache_video_read_mtok: unit(
    'cache_video_read_tokens',
    'cacheRead',
    'cache_read_mtok',
    'input_video_mtok',
    'input_mtok',
  ),
  cache_read_mtok: unit('cache_read_tokens', 'cacheRead', 'input_mtok'),
  cache_write_1h_mtok: unit('cache_write_1h_tokens', 'cacheWriteHour', 'cache_write_mtok', 'input_mtok'),
  cache_write_mtok: unit('cache_write_tokens', 'cacheWrite', 'input_mtok'),
  input_audio_mtok: unit('input_audio_tokens', 'input', 'input_mtok'),
  input_image_mtok: unit('input_image_tokens', 'input', 'input_mtok'),
  input_video_mtok: unit('input_video_tokens', 'input', 'input_mtok'),
  input_mtok: unit('input_tokens', 'input'),
  output_audio_mtok: unit('output_audio_tokens', 'output', 'output_mtok'),
  output_image_mtok: unit('output_image_tokens', 'output', 'output_mtok'),
  output_video_mtok: unit('output_video_tokens', 'output', 'output_mtok'),
  output_reasoning_mtok: unit('output_reasoning_tokens', 'output', 'output_mtok'),
  output_mtok: unit('output_tokens', 'output'),
  web_searches_kcount: unit('web_searches', 'other'),
  requests_kcount: unit('requests', 'other'),
};

export type RateName = keyof typeof units;
export const rateNames = Object.keys(units) as RateName[];
