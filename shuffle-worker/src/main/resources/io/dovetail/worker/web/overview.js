/** @import { Overview, Worker } from './api.js' */
import { get } from './api.js';
import { html, update } from './dom.js';
import { bytes, count } from './format.js';
import { jobList } from './job-list.js';
import { card, tile } from './parts.js';
import { perSecond, Throughput } from './throughput.js';
import { workerTable } from './workers.js';

/**
 * @param {URLSearchParams} parameters
 * @param {() => void} refreshNow
 * @returns {import('./main.js').View}
 */
export function overviewView(parameters, refreshNow) {
  const throughput = new Throughput();
  const tiles = html('dl', { class: 'tiles' });
  const workers = html('div', { class: 'workers' });
  const jobs = jobList(parameters, refreshNow);
  return {
    element: html('div', {}, html('h1', {}, 'Overview'), tiles, card('Workers', workers), jobs.element),
    async refresh() {
      const [overview, fleet] = await Promise.all([
        /** @type {Promise<Overview>} */ (get('overview')),
        /** @type {Promise<{workers: Worker[]}>} */ (get('workers')),
        jobs.refresh(),
      ]);
      throughput.observe(fleet.workers);
      update(tiles, ...summary(overview, fleet.workers, throughput));
      update(workers, workerTable(fleet.workers, throughput));
      return { title: 'Dovetail', againInMs: 2000 };
    },
  };
}

/**
 * @param {Overview} overview
 * @param {Worker[]} workers
 * @param {Throughput} throughput
 */
function summary(overview, workers, throughput) {
  const silent = workers.filter((worker) => !worker.reachable).length;
  const ended = ['finished', 'failed', 'cancelled', 'ended', 'expired']
    .map((state) => ({ state, jobs: overview[`jobs-${state}`] ?? 0 }))
    .filter(({ jobs }) => jobs > 0)
    .map(({ state, jobs }) => `${count(jobs)} ${state}`);
  return [
    tile(
      'Workers',
      `${count(workers.length - silent)} of ${count(workers.length)}`,
      silent === 0 ? 'All answer' : html('span', { class: 'bad' }, `${count(silent)} unreachable`),
    ),
    tile('Stored', bytes(overview['stored-bytes']), `${bytes(overview['free-bytes'])} free`),
    tile('Writing', perSecond(throughput.total()?.written), throughput.sparkline('written')),
    tile('Reading', perSecond(throughput.total()?.read), throughput.sparkline('read')),
    tile('Running jobs', count(overview['jobs-running'] ?? 0), ended.join(', ') || 'None has ended lately'),
  ];
}
