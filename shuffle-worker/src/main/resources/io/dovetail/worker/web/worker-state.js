// Says in words what state a worker is in, and what to do about it.

/** @import { Drain, LiveWorker, SilentWorker, Worker } from './api.js' */
/** @import { Child } from './dom.js' */
import { html } from './dom.js';
import { bytes, plural, sentence, time } from './format.js';
import { bucketProblem, describeLag } from './object-store.js';
import { badge, code, note, withCommands } from './parts.js';

/**
 * The most urgent comes first.
 * @type {Record<string, {text: string, tone: import('./parts.js').Tone}>}
 */
export const WORKER_STATES = {
  down: { text: 'Down', tone: 'bad' },
  overdue: { text: 'Drain overdue', tone: 'bad' },
  restarting: { text: 'Restarting', tone: 'warn' },
  draining: { text: 'Draining', tone: 'busy' },
  drained: { text: 'Drained', tone: 'plain' },
  serving: { text: 'Serving', tone: 'good' },
};

/**
 * Lower is more urgent. A fault of a serving worker ranks just below a worker that is down.
 * @param {Worker} worker
 */
export function urgency(worker) {
  const hasFault = worker.reachable && worker.state === 'serving' && (obstacles(worker).length > 0 || bucketProblem(worker) !== '');
  return hasFault ? 0.5 : Object.keys(WORKER_STATES).indexOf(worker.state);
}

/**
 * @param {Worker} worker
 * @returns {Child[]}
 */
export function describeState(worker) {
  const { text, tone } = WORKER_STATES[worker.state] ?? { text: worker.state, tone: 'plain' };
  const isBlocked = worker.reachable && worker.state === 'serving' && worker.obstacle !== '';
  const failed = worker.reachable ? worker.disks.filter((disk) => disk.failed).length : 0;
  return [
    html(
      'p',
      { class: 'badges' },
      isBlocked ? badge('Takes no new data', 'bad') : badge(text, tone),
      failed > 0 && badge(`${plural(failed, 'disk')} failed`, 'bad'),
      bucketProblem(worker) !== '' && badge('Object store failing', 'bad'),
      since(worker),
    ),
    ...(worker.drain !== undefined && worker.state !== 'drained' ? drainProgress(worker.drain) : []),
    ...(worker.reachable ? whileItAnswers(worker) : whileItIsSilent(worker)),
  ];
}

/**
 * While this page's worker does not answer, nothing is known about the present.
 * @param {Worker} worker
 * @returns {Child[]}
 */
export function describeStaleState(worker) {
  const wasLeaving = worker.self && worker.drain !== undefined;
  return [
    html('p', { class: 'badges' }, worker.self ? badge('No answer', 'bad') : badge('Unknown', 'plain')),
    worker.state !== 'serving' && note(`It was ${worker.state}.`),
    wasLeaving && note("A worker exits when its drain ends. Another worker's page shows whether this one has."),
  ];
}

/** @param {Worker} worker */
function since(worker) {
  const [start, seen] = [worker['state-since'], worker.reachable ? undefined : worker['last-seen']];
  if (worker.state === 'down' && seen !== undefined) {
    return html('span', { class: 'note' }, `last seen ${time(seen)}`);
  }
  return worker.state !== 'serving' && start !== undefined && html('span', { class: 'note' }, `since ${time(start)}`);
}

/** @param {Drain} drain */
function drainProgress(drain) {
  return [
    html('p', {}, `${bytes(drain['bytes-left'])} left to move, in ${plural(drain['partitions-left'], 'partition')}.`),
    drain.obstacle !== '' && html('p', { class: 'note warn' }, 'Blocked: ', ...withCommands(drain.obstacle)),
  ];
}

/** @param {LiveWorker} worker */
function whileItAnswers(worker) {
  const cancel = code('dovetail drain --cancel');
  const problem = bucketProblem(worker);
  const isNew = problem !== '' && !obstacles(worker).some((obstacle) => obstacle.includes(problem));
  return [
    worker.state === 'overdue' && note('The deadline has passed. The drain goes on, and drops no data.'),
    worker.state === 'drained' && note(
      'All its data has moved, so it can be removed. To use it again, run ', cancel, ' with its ', code('--url'), '.'),
    ...obstacles(worker).map((obstacle) => note(obstacle)),
    isNew && note(...withCommands(sentence(problem))),
    describeLag(worker),
  ];
}

/** @param {SilentWorker} worker */
function whileItIsSilent(worker) {
  return [html('p', {}, ...withCommands(sentence(worker.error))), note(...withCommands(worker.advice))];
}

/**
 * Where a worker is not serving, its own obstacle only repeats its state.
 * @param {LiveWorker} worker
 */
function obstacles(worker) {
  const ofDisks = worker.disks.map((disk) => disk.obstacle).filter(Boolean);
  return worker.state === 'serving' && worker.obstacle !== '' ? [worker.obstacle] : ofDisks;
}
