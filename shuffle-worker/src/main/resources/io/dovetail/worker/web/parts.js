// Small pieces that several views share.

/** @import { Child } from './dom.js' */
import { html } from './dom.js';

/**
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => Child | Child[], numeric?: boolean}} Column
 */

/**
 * @template Row
 * @param {string} label
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} keyOf
 */
export function table(label, columns, rows, keyOf) {
  /** @param {Column<Row>} column */
  const style = (column) => ({ class: column.numeric ? 'numeric' : '' });
  const head = html('tr', {}, ...columns.map((column) => html('th', { scope: 'col', ...style(column) }, column.title)));
  const body = rows.map((row) =>
    html('tr', { 'data-key': keyOf(row) }, ...columns.map((it) => html('td', style(it), ...[it.cell(row)].flat()))),
  );
  return html(
    'div',
    { class: 'scroll' },
    html('table', { 'aria-label': label }, html('thead', {}, head), html('tbody', {}, ...body)),
  );
}

/**
 * @param {string} title
 * @param {string} value
 * @param {Child} note
 */
export function tile(title, value, note) {
  return html('div', { class: 'tile' }, html('dt', {}, title), html('dd', {}, value), html('dd', { class: 'note' }, note));
}

/**
 * @param {string} text
 * @param {'good' | 'busy' | 'warn' | 'bad' | 'plain'} tone
 */
export function badge(text, tone) {
  return html('span', { class: `badge ${tone}` }, text);
}

/** @type {Record<string, [string, Parameters<typeof badge>[1]]>} */
export const JOB_STATES = {
  RUNNING: ['Running', 'busy'],
  FINISHED: ['Finished', 'good'],
  FAILED: ['Failed', 'bad'],
  CANCELED: ['Cancelled', 'plain'],
  ENDED: ['Ended', 'plain'],
  EXPIRED: ['Expired', 'warn'],
};

/** @param {string} state */
export function stateBadge(state) {
  return badge(...(JOB_STATES[state] ?? [state, 'plain']));
}

/** @param {import('./api.js').JobSummary} job */
export function nameOf(job) {
  return job.name.trim() === '' ? `Job ${job.jid.slice(0, 8)}` : job.name;
}

/**
 * @param {import('./api.js').JobSummary} job
 * @param {string} text
 */
export function jobLink(job, text) {
  const href = `#/jobs/${encodeURIComponent(job.jid)}?run=${encodeURIComponent(job.run)}`;
  return html('a', { href, class: 'name', title: text }, html('bdi', {}, text));
}

/** @param {Child[]} children */
export function note(...children) {
  return html('p', { class: 'note' }, ...children);
}

/** @param {Child[]} children */
export function empty(...children) {
  return html('p', { class: 'empty' }, ...children);
}

/** @param {string} text */
export function code(text) {
  return html('code', {}, text);
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return html('section', { class: 'card' }, html('header', {}, html('h2', {}, title)), ...children);
}
