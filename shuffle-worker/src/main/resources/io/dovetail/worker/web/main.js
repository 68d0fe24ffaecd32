// Chooses the view from the URL's fragment, and keeps it fresh.

import { ApiError } from './api.js';
import { html, update } from './dom.js';
import { time } from './format.js';
import { jobView } from './job.js';
import { overviewView } from './overview.js';
import { empty } from './parts.js';

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => Promise<{title: string, againInMs: number}>} refresh
 */

const RETRY_MS = 3000;

const main = /** @type {HTMLElement} */ (document.getElementById('view'));
const problem = /** @type {HTMLElement} */ (document.getElementById('problem'));

/** @type {View} */
let view;

/** @type {number | undefined} */
let shownAt;

/** @type {number | undefined} */
let timer;
let turn = 0;

function navigate() {
  const [path = '', query] = location.hash.slice(1).split('?');
  const parameters = new URLSearchParams(query);
  const jobId = /^\/jobs\/(\w+)$/.exec(path)?.[1];
  view = jobId ? jobView(jobId, parameters.get('run') ?? '') : overviewView(parameters, refresh);
  shownAt = undefined;
  update(problem);
  main.replaceChildren(empty('Loading…'));
  void refresh();
}

/** A later call takes over from one that still waits, so that one timer runs at most. */
async function refresh() {
  const ownTurn = ++turn;
  clearTimeout(timer);
  const outcome = await view.refresh().catch((/** @type {Error} */ error) => error);
  if (ownTurn !== turn) {
    return;
  }
  if (outcome instanceof Error) {
    showProblem(outcome);
  } else {
    shownAt = Date.now();
    document.title = outcome.title;
    update(problem);
    if (!view.element.isConnected) {
      main.replaceChildren(view.element);
    }
  }
  main.classList.toggle('stale', outcome instanceof Error && shownAt !== undefined);
  timer = setTimeout(refreshIfSeen, outcome instanceof Error ? RETRY_MS : outcome.againInMs);
}

/** Each refresh asks every worker, so a tab that nobody looks at rests. */
function refreshIfSeen() {
  if (!document.hidden) {
    void refresh();
  }
}

/** @param {Error} error */
function showProblem(error) {
  const willPass = !(error instanceof ApiError && error.status >= 400 && error.status < 500);
  update(
    problem,
    html(
      'p',
      {},
      html('strong', {}, error.message),
      willPass && ' Trying again.',
      shownAt !== undefined && ` The figures below are from ${time(shownAt)}.`,
    ),
  );
  if (shownAt === undefined) {
    update(main, empty('There is nothing to show. ', html('a', { href: '#/' }, 'Go to the overview')));
  }
}

addEventListener('hashchange', () => {
  navigate();
  main.focus();
});
document.addEventListener('visibilitychange', refreshIfSeen);
navigate();
