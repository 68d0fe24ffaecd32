/** @import { Jobs, JobSummary } from './api.js' */
import { ApiError, get, queryOf } from './api.js';
import { html, update } from './dom.js';
import { engineOf } from './engine.js';
import { bytes, cluster, count, duration, plural, time } from './format.js';
import { jobFilters } from './job-filters.js';
import { jobLink, keyOf, nameOf, stateBadge } from './job-parts.js';
import { code, empty, note, shortened, table } from './parts.js';

const PAGE = 25;

const ID_PREFIX = /^[0-9a-f]{4,32}$/i;

/** @type {import('./parts.js').Column<JobSummary>[]} */
const COLUMNS = [
  {
    title: 'Job',
    style: 'lead',
    cell: (job) => [jobLink(job, nameOf(job)), note(code(job.jid), job.tenant !== undefined && ` · ${job.tenant}`)],
  },
  { title: 'State', style: 'prose', cell: (job) => [stateBadge(job), ...troubles(job)] },
  { title: 'Cluster', cell: (job) => shortened(cluster(job.cluster)) },
  { title: 'Started', style: 'numeric', cell: (job) => time(job['start-time']) },
  { title: 'Took', style: 'numeric', cell: (job) => duration(job.duration) },
  { title: 'Shuffled', style: 'numeric', cell: (job) => bytes(job.bytes) },
  { title: 'On disks', style: 'numeric', cell: (job) => bytes(job['stored-bytes']) },
  { title: 'Retries', style: 'numeric', cell: (job) => count(job.retries) },
];

/**
 * The filters and the page are kept in the URL, so that Back returns to them.
 * @param {URLSearchParams} parameters
 * @param {() => void} refreshNow
 */
export function jobList(parameters, refreshNow) {
  const filters = jobFilters(parameters, () => go(0));
  const clear = html('button', { type: 'button' }, 'Clear filters');
  const rows = html('div');
  const range = html('span', { class: 'note' });
  const previous = html('button', { type: 'button' }, 'Previous');
  const next = html('button', { type: 'button' }, 'Next');
  const pager = html('footer', {}, range, previous, next);
  let offset = Math.max(0, parseInt(parameters.get('offset') ?? '', 10) || 0);
  let query = currentQuery();

  function currentQuery() {
    return { ...filters.values(), offset: offset === 0 ? '' : String(offset) };
  }

  /** @param {number} to */
  function go(to) {
    offset = Math.max(0, to);
    query = currentQuery();
    history.replaceState(null, '', `#/${queryOf(query)}`);
    refreshNow();
  }

  clear.addEventListener('click', filters.clear);
  previous.addEventListener('click', () => go(offset - PAGE));
  next.addEventListener('click', () => go(offset + PAGE));

  /** @param {Jobs} page */
  function show(page) {
    update(
      rows,
      page.jobs.length > 0 ? table('Jobs', 'large', COLUMNS, page.jobs, keyOf) : nothing(filters.areSet() || offset > 0),
      page['workers-unreachable'] > 0 && note('Jobs may be missing if only the workers that do not answer know of them.'),
    );
    const end = page.offset + page.jobs.length;
    update(range, page.jobs.length > 0 && `${count(page.offset + 1)} to ${count(end)} of ${count(page.total)}`);
    previous.disabled = page.offset === 0;
    next.disabled = end >= page.total;
    pager.hidden = previous.disabled && next.disabled;
  }

  return {
    element: html(
      'section',
      { class: 'card jobs' },
      html('header', {}, html('h2', {}, 'Jobs'), clear),
      filters.element,
      rows,
      pager,
    ),
    fitTo: filters.fitTo,
    async refresh() {
      const asked = query;
      const answer = await find(asked).catch(refusedFilter);
      if (asked !== query) {
        return;
      }
      clear.hidden = !filters.areSet();
      if (answer instanceof ApiError) {
        update(rows, empty(html('span', { class: 'bad' }, answer.message)));
        pager.hidden = true;
      } else {
        show(answer);
      }
    },
  };
}

/**
 * A name that no job has may be the start of a job's id.
 * @param {Record<string, string>} query
 * @returns {Promise<Jobs>}
 */
async function find({ name = '', ...others }) {
  /** @type {Jobs} */
  const named = await get('jobs/overview', { ...others, name, limit: String(PAGE) });
  return named.total === 0 && ID_PREFIX.test(name)
    ? get('jobs/overview', { ...others, jid: name, limit: String(PAGE) })
    : named;
}

/**
 * A bad filter is no fault of the page as a whole.
 * @param {unknown} error
 */
function refusedFilter(error) {
  if (error instanceof ApiError && error.status === 400) {
    return error;
  }
  throw error;
}

/** @param {JobSummary} job */
function troubles(job) {
  const [silentSince, waited, local] = [job['jobmanager-silent-since'], job['worker-wait-time'], job['local-partitions']];
  return [
    silentSince !== undefined && `Since ${time(silentSince)}`,
    waited > 0 && `Waited ${duration(waited)} for workers`,
    job['lost-partitions'] > 0 && `Lost ${plural(job['lost-partitions'], 'partition')}`,
    local > 0 && `${plural(local, 'partition')} on ${engineOf(job).process}s`,
  ].map((text) => text && html('p', { class: 'note warn' }, text));
}

/** @param {boolean} isFiltered */
function nothing(isFiltered) {
  return isFiltered
    ? empty('No job matches.')
    : empty(
        'No jobs yet. A batch job appears here once its Flink cluster names these workers in ',
        code('dovetail.workers'),
        ', and a Spark application once it has a shuffle and ',
        code('spark.dovetail.workers'),
        '.',
      );
}
