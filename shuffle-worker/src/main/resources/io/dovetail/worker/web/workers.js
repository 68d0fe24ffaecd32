/** @import { LiveWorker, Worker } from './api.js' */
/** @import { Child } from './dom.js' */
/** @import { Throughput } from './throughput.js' */
import { html, svg } from './dom.js';
import { bytes, count, percent } from './format.js';
import { code, note, shortList, table } from './parts.js';
import { perSecond } from './throughput.js';
import { describeStaleState, describeState, urgency } from './worker-state.js';

const NEARLY_FULL = 0.85;
const SHOWN_AT_FIRST = 8;

/**
 * Those in trouble come first, so that they are seen among a thousand.
 * @param {Throughput} throughput
 */
export function workerList(throughput) {
  const list = shortList('workers', SHOWN_AT_FIRST);

  /** @type {Worker[]} */
  let sorted = [];

  /** @param {boolean} isStale */
  function draw(isStale) {
    /** @param {Worker} worker */
    const keyOf = (worker) => `${worker.address} ${worker.id ?? ''}`;
    list.show(sorted.length, (shown) => [
      table('Workers', 'large', columns(throughput, isStale), sorted.slice(0, shown), keyOf),
    ]);
  }

  return {
    element: list.element,
    /** @param {Worker[]} workers */
    show(workers) {
      sorted = workers.toSorted((a, b) => urgency(a) - urgency(b));
      draw(false);
    },
    markStale() {
      sorted = sorted.toSorted((a, b) => Number(b.self) - Number(a.self));
      draw(true);
    },
  };
}

/**
 * @param {Throughput} throughput
 * @param {boolean} isStale
 * @returns {import('./parts.js').Column<Worker>[]}
 */
function columns(throughput, isStale) {
  /** @type {(cell: (worker: LiveWorker) => Child) => (worker: Worker) => Child} */
  const ifLive = (cell) => (worker) => worker.reachable && cell(worker);
  /** @param {'written' | 'read'} side */
  const rate = (side) => ifLive((worker) => !isStale && perSecond(throughput.of(worker)?.[side]));
  return [
    { title: 'Worker', style: 'lead', cell: identity },
    { title: 'State', style: 'prose', cell: isStale ? describeStaleState : describeState },
    { title: 'Disk use', cell: ifLive(diskUse) },
    { title: 'Stored', style: 'numeric', cell: ifLive((worker) => bytes(worker['stored-bytes'])) },
    { title: 'Free', style: 'numeric', cell: ifLive((worker) => (reportsNoSize(worker) ? 'Unknown' : bytes(worker['free-bytes']))) },
    { title: 'Partitions', style: 'numeric', cell: ifLive((worker) => count(worker.partitions)) },
    { title: 'Writing', style: 'numeric', cell: rate('written') },
    { title: 'Reading', style: 'numeric', cell: rate('read') },
  ];
}

/** @param {Worker} worker */
function identity(worker) {
  const { address, name, self, advertised } = worker;
  return [
    code(address),
    name !== undefined && !address.includes(name) && note(name),
    self && note("This page's worker"),
    worker.reachable && worker.zone !== '' && note(`Zone ${worker.zone}`),
    advertised !== undefined && note(`Advertised as ${advertised}`),
  ];
}

/** @param {Worker} worker */
export function reportsNoSize(worker) {
  return worker.reachable && worker['capacity-bytes'] === 0 && worker.disks.some((disk) => !disk.failed);
}

/** @param {LiveWorker} worker */
function diskUse(worker) {
  const capacity = worker['capacity-bytes'];
  if (capacity === 0) {
    return reportsNoSize(worker) ? 'No size reported' : 'No usable disk';
  }
  const used = Math.max(0, 1 - worker['free-bytes'] / capacity);
  const canOverflow = worker['object-store']?.problem === '';
  return html(
    'span',
    { class: 'disk', title: `Of ${bytes(capacity)}. The strong part is Dovetail's data, and the faint part all else.` },
    svg(
      'svg',
      { class: used >= NEARLY_FULL && !canOverflow ? 'meter nearly-full' : 'meter', 'aria-hidden': 'true' },
      svg('rect', { class: 'faint', width: `${100 * used}%`, height: '100%' }),
      svg('rect', { width: `${100 * Math.min(used, worker['stored-bytes'] / capacity)}%`, height: '100%' }),
    ),
    html('span', {}, percent(used)),
  );
}
