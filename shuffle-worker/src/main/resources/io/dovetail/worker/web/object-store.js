// What the overview says about the bucket behind the workers.

/** @import { LiveWorker, ObjectStoreFigures, Worker } from './api.js' */
import { html, update } from './dom.js';
import { bytes, count, duration, plural } from './format.js';
import { note, shortened, tile } from './parts.js';

const TILES = ['Object store', 'In the bucket', 'Backup lag', 'Uploaded', 'Downloaded', 'Requests'];

/** A backup that keeps up is a few seconds behind. The alert DovetailBackupLagging has the same limit. */
const LONG_LAG_MS = 120_000;

/** They show only while a worker that answers has a bucket. */
export function objectStoreTiles() {
  const element = html('div');
  /** @param {Element[]} tiles */
  const draw = (tiles) => update(element, tiles.length > 0 && html('dl', { class: 'tiles' }, ...tiles));
  return {
    element,
    /**
     * @param {ObjectStoreFigures | undefined} totals
     * @param {Worker[]} workers
     */
    show(totals, workers) {
      draw(totals === undefined ? [] : [stateTile(workers), ...figureTiles(totals)]);
    },
    markStale() {
      draw(element.hasChildNodes() ? TILES.map((title) => tile(title, '–', 'Unknown')) : []);
    },
  };
}

/**
 * It counts the workers' rows, so that the two never disagree.
 * @param {Worker[]} workers
 */
function stateTile(workers) {
  const stores = workers.flatMap((worker) => (worker.reachable ? (worker['object-store'] ?? []) : []));
  const failing = stores.filter((store) => store.problem !== '').length;
  const urls = new Set(stores.map((store) => store.url));
  return failing > 0
    ? tile('Object store', 'Failing', `On ${count(failing)} of ${plural(stores.length, 'worker')}`, 'bad')
    : tile('Object store', 'Working', shortened([...urls].join(', ')));
}

/** @param {ObjectStoreFigures} totals */
function figureTiles(totals) {
  const [lag, waiting] = [totals['backup-lag-time'], totals['backup-lag-bytes']];
  return [
    tile('In the bucket', bytes(totals['stored-bytes']), 'Disks may have it too'),
    lag === 0 && waiting === 0
      ? tile('Backup lag', 'None', 'Nothing waits')
      : tile('Backup lag', lagTime(lag), `${bytes(waiting)} to upload`, lag > LONG_LAG_MS ? 'warn' : ''),
    tile('Uploaded', bytes(totals['bytes-uploaded']), 'Since workers started'),
    tile('Downloaded', bytes(totals['bytes-downloaded']), 'Since workers started'),
    tile('Requests', count(totals.requests), `${count(totals.errors)} failed`),
  ];
}

/**
 * Workers measure it once a second.
 * @param {number} millis
 */
function lagTime(millis) {
  return millis < 1000 ? '<1 s' : duration(millis);
}

/**
 * Empty if its bucket works, or if it has none.
 * @param {Worker} worker
 */
export function bucketProblem(worker) {
  return (worker.reachable ? worker['object-store']?.problem : undefined) ?? '';
}

/**
 * The usual lag is left out, or the row would change its height at each refresh.
 * @param {LiveWorker} worker
 * @returns {import('./dom.js').Child}
 */
export function describeLag(worker) {
  const store = worker['object-store'];
  if (store === undefined || store['backup-lag-bytes'] === 0 || (store.problem === '' && store['backup-lag-time'] <= LONG_LAG_MS)) {
    return false;
  }
  return note(`Its backup is ${lagTime(store['backup-lag-time'])} behind, with ${bytes(store['backup-lag-bytes'])} to upload.`);
}
