// Small pieces that several views share.

/** @import { Child } from './dom.js' */
import { html, update } from './dom.js';
import { count } from './format.js';

/** @typedef {'good' | 'busy' | 'warn' | 'bad' | 'plain'} Tone */

/**
 * 'lead' names the row, 'prose' holds sentences, and 'brief' is as narrow as it can be. Those three need no title in a
 * row that has become a block. 'double' takes the room of two figures there.
 * @typedef {'numeric' | 'lead' | 'prose' | 'brief' | 'double'} CellStyle
 */

/**
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => Child | Child[], style?: CellStyle}} Column
 */

/**
 * Where the screen is too narrow for the columns, each row becomes a block, with the column's title above each figure.
 * @template Row
 * @param {string} label
 * @param {'small' | 'medium' | 'large'} size how much width the columns need; a small table fits every screen
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} keyOf
 */
export function table(label, size, columns, rows, keyOf) {
  /** @param {Column<Row>} column */
  const style = (column) => ({ class: column.style ?? '' });
  /** @type {(column: Column<Row>, row: Row) => Element} */
  const cell = (column, row) => html('td', { ...style(column), 'data-title': column.title }, ...[column.cell(row)].flat());
  const head = html('tr', {}, ...columns.map((column) => html('th', { scope: 'col', ...style(column) }, column.title)));
  const body = rows.map((row) => html('tr', { 'data-key': keyOf(row) }, ...columns.map((column) => cell(column, row))));
  return html(
    'div',
    { class: `table ${size}` },
    html('table', { 'aria-label': label }, html('thead', {}, head), html('tbody', {}, ...body)),
  );
}

/**
 * A long list of which only a part shows until the reader asks for all. It outlives refreshes, so that it stays open.
 * @param {string} noun what it lists, in the plural
 * @param {number} limit
 */
export function shortList(noun, limit) {
  const body = html('div');
  const toggle = html('button', { type: 'button' });
  const footer = html('footer', {}, toggle);
  let isOpen = false;
  let draw = () => {};
  toggle.addEventListener('click', () => {
    isOpen = !isOpen;
    draw();
  });
  return {
    element: html('div', {}, body, footer),
    /**
     * @param {number} total
     * @param {(shown: number) => Child[]} render
     */
    show(total, render) {
      draw = () => {
        update(body, ...render(isOpen ? total : Math.min(total, limit)));
        update(toggle, isOpen ? 'Show fewer' : `Show all ${count(total)} ${noun}`);
        footer.hidden = total <= limit;
      };
      draw();
    },
  };
}

/**
 * @param {string} title
 * @param {string} value
 * @param {Child | Child[]} note
 * @param {'' | 'warn' | 'bad'} alarm
 */
export function tile(title, value, note, alarm = '') {
  const details = html('dd', { class: 'note' }, ...[note].flat());
  return html('div', { class: `tile ${alarm}` }, html('dt', {}, title), html('dd', {}, value), details);
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function badge(text, tone) {
  return html('span', { class: `badge ${tone}` }, text);
}

/**
 * Users' text, cut after a few lines. Its title has the whole.
 * @param {string} text
 */
export function shortened(text) {
  return html('bdi', { class: 'shortened', title: text }, text);
}

/**
 * Shows what a message of the worker has in quotes, as in 'dovetail drain', as code.
 * @param {string} message
 * @returns {Child[]}
 */
export function withCommands(message) {
  return message.split(/'(dovetail [^']+)'/).map((part, index) => (index % 2 === 0 ? part : code(part)));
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
