/** @import { Overview, Worker } from './api.js' */
import { get } from './api.js';
import { html, update } from './dom.js';
import { bytes, count, plural } from './format.js';
import { jobList } from './job-list.js';
import { objectStoreTiles } from './object-store.js';
import { rememberOtherPages } from './other-pages.js';
import { card, tile } from './parts.js';
import { checkCaller } from './session.js';
import { perSecond, Throughput } from './throughput.js';
import { WORKER_STATES } from './worker-state.js';
import { reportsNoSize, workerList } from './workers.js';

const TILES = ['Workers in service', 'Disks', 'Stored', 'Writing', 'Reading', 'Running jobs'];

/**
 * @param {URLSearchParams} parameters
 * @param {() => void} refreshNow
 * @returns {import('./main.js').View}
 */
export function overviewView(parameters, refreshNow) {
  const throughput = new Throughput();
  const tiles = html('dl', { class: 'tiles' });
  const objectStore = objectStoreTiles();
  const workers = workerList(throughput);
  const jobs = jobList(parameters, refreshNow);
  return {
    element: html('div', {}, html('h1', {}, 'Overview'), tiles, objectStore.element, card('Workers', workers.element), jobs.element),
    async refresh() {
      const [overview, fleet] = await Promise.all([
        /** @type {Promise<Overview>} */ (get('overview')),
        /** @type {Promise<{workers: Worker[]}>} */ (get('workers')),
        jobs.refresh(),
      ]);
      checkCaller(overview.caller);
      jobs.fitTo(overview.caller);
      rememberOtherPages(fleet.workers);
      throughput.observe(fleet.workers);
      update(
        tiles,
        workerTile(fleet.workers),
        diskTile(fleet.workers),
        storedTile(overview, fleet.workers),
        tile('Writing', perSecond(throughput.total()?.written), throughput.sparkline('written')),
        tile('Reading', perSecond(throughput.total()?.read), throughput.sparkline('read')),
        jobTile(overview),
      );
      objectStore.show(overview['object-store'], fleet.workers);
      workers.show(fleet.workers);
      return { title: 'Dovetail', againInMs: 2000 };
    },
    markStale() {
      update(tiles, ...TILES.map((title) => tile(title, '–', 'Unknown')));
      objectStore.markStale();
      workers.markStale();
    },
  };
}

/**
 * It counts the rows below, so that the two never disagree.
 * @param {Worker[]} workers
 */
function workerTile(workers) {
  const serving = workers.filter((worker) => worker.state === 'serving');
  const others = Object.entries(WORKER_STATES)
    .map(([state, { tone }]) => ({ state, tone, number: workers.filter((worker) => worker.state === state).length }))
    .filter(({ state, number }) => state !== 'serving' && number > 0);
  const blocked = serving.filter((worker) => worker.reachable && worker.obstacle !== '').length;
  const notes = others.map(({ state, number }) => `${count(number)} ${state}`);
  if (blocked > 0) {
    notes.push(`${count(blocked)} ${blocked === 1 ? 'takes' : 'take'} no new data`);
  }
  const tones = others.map(({ tone }) => tone);
  const alarm = tones.includes('bad') || blocked > 0 || serving.length === 0 ? 'bad' : tones.includes('warn') ? 'warn' : '';
  const value = `${count(serving.length - blocked)} of ${count(workers.length)}`;
  return tile('Workers in service', value, notes.join(', ') || 'All answer', alarm);
}

/** @param {Worker[]} workers */
function diskTile(workers) {
  const disks = workers.flatMap((worker) => (worker.reachable ? worker.disks : []));
  const failed = disks.filter((disk) => disk.failed).length;
  const full = disks.filter((disk) => !disk.failed && disk.obstacle !== '').length;
  if (failed > 0) {
    return tile(
      'Disks',
      `${count(failed)} failed`,
      `Of ${plural(disks.length, 'disk')}${full > 0 ? `, and ${count(full)} full` : ''}`,
      'bad',
    );
  }
  return full > 0
    ? tile('Disks', `${count(full)} full`, `Of ${plural(disks.length, 'disk')}`, 'warn')
    : tile('Disks', count(disks.length), 'None has failed');
}

/**
 * @param {Overview} overview
 * @param {Worker[]} workers
 */
function storedTile(overview, workers) {
  const missing = workers.filter((worker) => !worker.reachable && worker.state !== 'drained').length;
  return tile('Stored', bytes(overview['stored-bytes']), [
    overview['object-store'] !== undefined && html('p', {}, 'On disks'),
    overview['free-bytes'] === 0 && workers.some(reportsNoSize) ? 'Free space unknown' : `${bytes(overview['free-bytes'])} free`,
    missing > 0 && html('p', {}, `${plural(missing, 'worker')} not counted`),
  ]);
}

/** @param {Overview} overview */
function jobTile(overview) {
  const ended = ['finished', 'failed', 'cancelled', 'ended', 'expired']
    .map((state) => ({ state, jobs: overview[`jobs-${state}`] ?? 0 }))
    .filter(({ jobs }) => jobs > 0)
    .map(({ state, jobs }) => `${count(jobs)} ${state}`);
  return tile('Running jobs', count(overview['jobs-running'] ?? 0), ended.join(', ') || 'None has ended lately');
}
