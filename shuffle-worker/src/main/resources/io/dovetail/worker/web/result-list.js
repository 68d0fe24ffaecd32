/** @import { Job, Result } from './api.js' */
import { html, update } from './dom.js';
import { engineOf } from './engine.js';
import { bytes } from './format.js';
import { card, empty, shortened, shortList, table } from './parts.js';
import { isLocal, ResultCard } from './result.js';

const GLOSSARY =
  'A result is the data that one stage hands to the next. It is split by key into subpartitions, and a task of the ' +
  'next stage reads one or more of them. Sizes are before compression, but stored bytes are as on disk, with all copies.';

/** Fewer results are all in sight without a ranking. */
const MIN_RANKED = 3;
const RANKED_AT_FIRST = 5;

/** A job's results: a card for each, led by the worst skew and by those that took the most space. */
export function resultList() {
  /** @type {Map<string, ResultCard>} */
  const cards = new Map();
  const finding = html('span');
  const jump = html('button', { type: 'button' }, 'Show it');
  const callout = html('p', { class: 'callout' }, finding, jump);
  const ranking = shortList('results', RANKED_AT_FIRST);
  const rankingCard = card('Largest results', ranking.element);
  const list = html('div');
  const end = html('div');

  function mostSkewed() {
    const skewed = [...cards.values()].filter((it) => it.skew?.verdict === 'skewed');
    return skewed.sort((a, b) => (b.skew?.excess ?? 0) - (a.skew?.excess ?? 0))[0];
  }

  /** @param {Result} result */
  function link(result) {
    const button = html('button', { type: 'button', class: 'name' }, shortened(result.label));
    button.addEventListener('click', () => cards.get(result.id)?.element.focus());
    return button;
  }

  /** @param {Result[]} results */
  function rank(results) {
    /** @type {import('./parts.js').Column<Result>[]} */
    const columns = [
      { title: 'Result', style: 'lead', cell: link },
      { title: 'Spread', cell: (it) => cards.get(it.id)?.badge() || '–' },
      { title: 'Shuffled', style: 'numeric', cell: (it) => (isLocal(it) ? '–' : bytes(it.bytes)) },
      {
        title: 'Peak stored',
        style: 'numeric',
        cell: (it) => (it['peak-stored-bytes'] > 0 ? bytes(it['peak-stored-bytes']) : '–'),
      },
    ];
    const ranked = results.toSorted((a, b) => b['peak-stored-bytes'] - a['peak-stored-bytes'] || b.bytes - a.bytes);
    ranking.show(ranked.length, (shown) => [
      table('Largest results', 'medium', columns, ranked.slice(0, shown), (it) => it.id),
    ]);
    rankingCard.hidden = ranked.length < MIN_RANKED;
  }

  jump.addEventListener('click', () => mostSkewed()?.element.focus());

  return {
    element: html('div', {}, callout, rankingCard, list, end),
    /** @param {Job} job */
    show(job) {
      // A full record drops results that are released.
      const ids = new Set(job.results.map((result) => result.id));
      for (const [id, shown] of cards) {
        if (!ids.has(id)) {
          shown.element.remove();
          cards.delete(id);
        }
      }
      for (const result of job.results) {
        const shown = cards.get(result.id) ?? new ResultCard();
        if (!cards.has(result.id)) {
          cards.set(result.id, shown);
          list.append(shown.element);
        }
        shown.show(result, engineOf(job));
      }
      rank(job.results);
      // The first result is in sight anyway.
      const worst = mostSkewed();
      callout.hidden = worst === undefined || worst.element === list.firstChild;
      update(
        finding,
        html('strong', {}, html('bdi', {}, worst?.label ?? ''), ' is skewed. '),
        worst?.skew?.headline() ?? '',
      );
      update(
        end,
        job.results.length > 0 ? html('p', { class: 'note glossary' }, GLOSSARY) : card('Results', empty(whyNone(job))),
      );
    },
  };
}

/** @param {Job} job */
function whyNone(job) {
  return job.state === 'RUNNING' && job['local-partitions'] === 0
    ? 'This job has no result on the workers yet.'
    : 'This job has no result on the workers.';
}
