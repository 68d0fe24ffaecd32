/** @import { Result } from './api.js' */
import { Chart } from './chart.js';
import { html, update } from './dom.js';
import { bytes, count, plural } from './format.js';
import { badge, code, empty, note, table } from './parts.js';
import { Skew } from './skew.js';

/** One blocking exchange of a job. It outlives refreshes, so that its chart keeps its zoom and its focus. */
export class ResultCard {
  #header = html('header');
  #verdict = html('div', { class: 'verdict' });
  #largest = html('div');
  #detail = html('div', { class: 'detail' }, this.#largest);
  element = html('section', { class: 'card result', tabindex: -1 }, this.#header, this.#verdict, this.#detail);
  title = '';

  /** @type {Skew | undefined} */
  skew;

  /** @type {Chart | undefined} */
  #chart;

  /**
   * @param {Result} result
   * @param {string} title
   */
  show(result, title) {
    const sizes = result['subpartition-bytes'];
    const skew = sizes.length > 1 && sizes.some((size) => size > 0) ? new Skew(sizes) : undefined;
    this.title = title;
    this.skew = skew;
    update(this.#header, html('h2', {}, title), skew !== undefined && verdictBadge(skew), facts(result));
    this.#detail.hidden = skew === undefined;
    if (skew === undefined) {
      update(this.#verdict, empty(whyNoChart(result)));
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
}

/** @param {Skew} skew */
function verdictBadge(skew) {
  if (skew.matters) {
    return badge('Skewed', 'warn');
  }
  return skew.standsOut(skew.top) ? badge('Uneven, but small', 'plain') : badge('Even', 'good');
}

/** @param {Result} result */
function facts(result) {
  const done = result['committed-producers'];
  const parts = [
    (done < result.producers ? `${count(done)} of ` : '') + plural(result.producers, 'producer'),
    result.subpartitions > 0 && plural(result.subpartitions, 'subpartition'),
    `${bytes(result.bytes)} (${bytes(result['compressed-bytes'])} compressed)`,
    result.retries > 0 && `${count(result.retries)} retried`,
    result['lost-partitions'] > 0 && `${count(result['lost-partitions'])} lost`,
  ];
  const vertex = html('span', { title: `Flink's job vertex ${result.vertex}` }, code(result.vertex.slice(0, 8)));
  return note(`${parts.filter(Boolean).join(' · ')} · from vertex `, vertex);
}

/** @param {Result} result */
function whyNoChart(result) {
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
    [
      { title: 'Largest', cell: (index) => html('span', { class: skew.standsOut(index) ? 'hot' : '' }, `${index}`) },
      { title: 'Size', numeric: true, cell: (index) => bytes(skew.sizeOf(index)) },
      { title: 'Share', numeric: true, cell: (index) => skew.shareOf(index) },
      { title: 'Of average', numeric: true, cell: (index) => skew.ratioOf(index) },
    ],
    skew.largest,
    (index) => index,
  );
}
