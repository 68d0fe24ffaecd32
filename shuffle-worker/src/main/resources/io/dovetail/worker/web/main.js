// Chooses the view from the URL's fragment, and keeps it fresh.

import { ApiError } from './api.js';
import { html, update } from './dom.js';
import { time } from './format.js';
import { jobView } from './job.js';
import { otherPages } from './other-pages.js';
import { overviewView } from './overview.js';
import { empty } from './parts.js';
import { forgetCaller, onSignOut } from './session.js';

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => Promise<{title: string, againInMs: number}>} refresh
 * @property {() => void} [markStale] takes back what the view says about the present
 */

const RETRY_MS = 3000;

const main = /** @type {HTMLElement} */ (document.getElementById('view'));
const problem = /** @type {HTMLElement} */ (document.getElementById('problem'));

/** @type {View | undefined} there is none after a sign-out */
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
  view = jobId ? jobView(jobId, parameters) : overviewView(parameters, refresh);
  update(problem);
  clear(empty('Loading…'));
  void refresh();
}

/** A later call takes over from one that still waits, so that one timer runs at most. */
async function refresh() {
  const ownTurn = ++turn;
  clearTimeout(timer);
  const outcome = await view?.refresh().catch((/** @type {Error} */ error) => error);
  if (ownTurn !== turn || view === undefined || outcome === undefined) {
    return;
  }
  if (outcome instanceof Error) {
    showProblem(outcome);
  } else {
    shownAt = Date.now();
    document.title = outcome.title;
    update(problem);
    main.classList.remove('stale');
    if (!view.element.isConnected) {
      main.replaceChildren(view.element);
    }
  }
  timer = setTimeout(refreshIfSeen, outcome instanceof Error ? RETRY_MS : outcome.againInMs);
}

/** Each refresh asks every worker, so a tab that nobody looks at rests. */
function refreshIfSeen() {
  if (!document.hidden) {
    void refresh();
  }
}

/**
 * Takes all data off the screen.
 * @param {Element} placeholder
 */
function clear(placeholder) {
  shownAt = undefined;
  document.title = 'Dovetail';
  main.classList.remove('stale');
  main.replaceChildren(placeholder);
}

/** @param {Error} error */
function showProblem(error) {
  const status = error instanceof ApiError ? error.status : undefined;
  if (status === 401) {
    showSignedOut();
    return;
  }
  const isRefused = status !== undefined && status >= 400 && status < 500;
  if (isRefused || shownAt === undefined) {
    clear(empty('There is nothing to show. ', html('a', { href: '#/' }, 'Go to the overview')));
  } else {
    main.classList.add('stale');
    view?.markStale?.();
  }
  const links = status === 0 ? otherPages() : [];
  update(
    problem,
    html(
      'p',
      {},
      html('strong', {}, error.message),
      !isRefused && ' Trying again.',
      shownAt !== undefined && ` The figures below are from ${time(shownAt)}.`,
    ),
    links.length > 0 && html('p', { class: 'links' }, 'Open this page on another worker:', ...links),
  );
}

/** The page stays empty until it is loaded again, with whichever key then applies. */
function showSignedOut() {
  view = undefined;
  forgetCaller();
  const signIn = html('button', { type: 'button' }, 'Sign in');
  signIn.addEventListener('click', () => location.reload());
  clear(empty(signIn));
  update(problem, html('p', {}, html('strong', {}, 'You are signed out.')));
}

addEventListener('hashchange', () => {
  if (view !== undefined) {
    navigate();
    main.focus();
  }
});
addEventListener('focus', refreshIfSeen);
document.addEventListener('visibilitychange', refreshIfSeen);
onSignOut(showSignedOut);
navigate();
