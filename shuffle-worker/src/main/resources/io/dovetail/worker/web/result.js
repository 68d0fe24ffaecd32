/** @import { Result } from './api.js' */
/** @import { Engine } from './engine.js' */
import { Chart } from './chart.js';
import { html, update } from './dom.js';
import { bytes, count, plural } from './format.js';
import { badge, empty, note, table } from './parts.js';
import { Skew } from './skew.js';

/** @type {Record<import('./skew.js').Verdict, [string, import('./parts.js').Tone]>} */
const VERDICTS = {
  skewed: ['Skewed', 'warn'],
  small: ['Uneven, but small', 'plain'],
  'partly-empty': ['Partly empty', 'plain'],
  uneven: ['Uneven', 'plain'],
  even: ['Even', 'good'],
};

/** One result of a job. It outlives refreshes, so that its chart keeps its zoom and its focus. */
export class ResultCard {
  #header = html('header');
  #facts = html('dl', { class: 'facts' });
  #verdict = html('div', { class: 'verdict' });
  #largest = html('div', { class: 'largest' });
  #detail = html('div', { class: 'detail' }, this.#largest);
  element = html('section', { class: 'card result', tabindex: -1 }, this.#header, this.#facts, this.#verdict, this.#detail);
  label = '';

  /** @type {Skew | undefined} */
  skew;

  /** @type {Chart | undefined} */
  #chart;

  /**
   * @param {Result} result
   * @param {Engine} engine
   */
  show(result, engine) {
    const sizes = result['subpartition-bytes'];
    const skew = sizes.length > 1 && sizes.some((size) => size > 0) ? new Skew(sizes) : undefined;
    this.label = result.label;
    this.skew = skew;
    update(this.#header, html('h2', {}, html('bdi', {}, result.label)), this.badge(), counts(result));
    update(this.#facts, ...facts(result, engine));
    this.#detail.hidden = skew === undefined;
    if (skew === undefined) {
      update(this.#verdict, empty(whyNoChart(result, engine)));
      return;
    }
    update(this.#verdict, html('p', {}, html('strong', {}, skew.headline())), note(skew.meaning()));
    update(this.#largest, largest(skew));
    if (this.#chart === undefined) {
      this.#chart = new Chart(skew);
      this.#detail.prepend(this.#chart.element);
    }
    this.#chart.show(skew);
  }

  badge() {
    return this.skew !== undefined && badge(...VERDICTS[this.skew.verdict]);
  }
}

/** @param {Result} result */
function counts(result) {
  const done = result['committed-producers'];
  const parts = [
    (done < result.producers && !isLocal(result) ? `${count(done)} of ` : '') + plural(result.producers, 'producer'),
    result.subpartitions > 0 && plural(result.subpartitions, 'subpartition'),
    result.retries > 0 && `${count(result.retries)} retried`,
    result['lost-partitions'] > 0 && `${count(result['lost-partitions'])} lost`,
  ];
  return note(parts.filter(Boolean).join(' · '));
}

/**
 * Leaves out what the record lacks.
 * @param {Result} result
 * @param {Engine} engine
 */
function facts(result, engine) {
  const [producer, consumers] = [result['producer-name'], result['consumer-names']];
  const [peak, local] = [result['peak-stored-bytes'], result['local-partitions']];
  /** @type {(title: string, ...values: string[]) => Element} */
  const fact = (title, ...values) =>
    html('div', {}, html('dt', {}, title), ...values.map((value) => html('dd', {}, html('bdi', {}, value))));
  return [
    producer !== '' && fact('Written by', producer),
    consumers.length > 0 && fact('Read by', ...consumers),
    !isLocal(result) && fact('Shuffled', `${bytes(result.bytes)}, ${bytes(result['compressed-bytes'])} compressed`),
    peak > 0 && fact('Peak stored', bytes(peak)),
    local > 0 && fact(`On ${engine.process}s`, plural(local, 'partition')),
  ];
}

/** @param {Result} result */
export function isLocal(result) {
  return result['local-partitions'] > 0 && result['committed-producers'] === 0;
}

/**
 * @param {Result} result
 * @param {Engine} engine
 */
function whyNoChart(result, engine) {
  if (isLocal(result)) {
    return `The workers know no sizes of what went to ${engine.name}'s own shuffle.`;
  }
  if (result['committed-producers'] === 0) {
    return 'No producer has finished, so there are no sizes.';
  }
  if (result.bytes === 0) {
    return 'All subpartitions are empty.';
  }
  return result.subpartitions === 1
    ? 'Each producer has a single subpartition, so there is nothing to compare.'
    : 'This job has too many subpartitions to keep all sizes, and this result is among its smallest.';
}

/** @param {Skew} skew */
function largest(skew) {
  return table(
    'The largest subpartitions',
    'small',
    [
      { title: 'Largest', cell: (index) => html('span', { class: skew.standsOut(index) ? 'hot' : '' }, `${index}`) },
      { title: 'Size', style: 'numeric', cell: (index) => bytes(skew.sizeOf(index)) },
      { title: 'Share', style: 'numeric', cell: (index) => skew.shareOf(index) },
      { title: 'Of average', style: 'numeric', cell: (index) => skew.ratioOf(index) },
    ],
    skew.largest,
    (index) => index,
  );
}
