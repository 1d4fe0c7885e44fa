// Knows when the page has changed, and when the effect of an action has settled.

const BUSY_TEXT = /^(loading|searching|saving|sending|processing|please wait)\b.{0,30}$|^.{2,30}(\.\.\.|…)$/i;
const BUSY_MARK = '[aria-busy=true], progress:not([value]), [role=progressbar]:not([aria-valuenow])';
const LONGEST_TIMER = 3000;
const FRAME_GAP = 45; // the longest pause between two steps of an animation that a script draws

let dirty = true; // any part of the last walk may be out of date
let touched = new Set(); // or only what is around these nodes
let mutations = 0;
let stirs = 0; // what can alter a walk and is no mutation: a scroll, a new listener, a new shadow root
let watch = null; // what has happened since the last action began, or since the document did

function beginWatch(loading) {
  watch = { loading, start: now(), last: 0, shown: false, fresh: [], notices: new Set(), messages: new Set(), timers: new Map(), requests: 0, worked: now() };
}

const observer = new MutationObserver(noteMutations);
const observe = root => observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });

function noteMutations(records) {
  if (!records.length) return;
  mutations++;
  for (const { type, target, addedNodes } of records) {
    dirty ||= touched.size > 50 || target.localName === 'style' || [...addedNodes].slice(0, 5).some(node => node.localName === 'style' || node.localName === 'link');
    if (dirty) break;
    touched.add((type === 'childList' && !/^(style|link)$/.test(target.localName) ? target : parentOf(target)) || target);
  }
  if (!watch) return;
  watch.last = now();
  for (const record of records.length > 200 ? [...records.slice(0, 150), ...records.slice(-50)] : records) {
    if (record.attributeName === 'style') watch.styled = watch.last;
    if (!watch.loading) noteMessage(record);
    if (record.type === 'attributes' && record.attributeName !== 'hidden' && record.attributeName !== 'open') continue;
    watch.shown = true;
    if (watch.fresh.length <= 30) watch.fresh.push(record.addedNodes[0] || record.target);
  }
}

const noteStir = () => void stirs++;

function noteEvent(event) {
  dirty = true;
  if (!watch) return;
  if (event.type === 'beforeunload') watch.leaving = true;
  else if (event.type === 'submit') watch.submit = event.isTrusted && event;
  else if (event.type === 'invalid') watch.invalid = watch.invalid || event.target;
  else if (event.type !== 'load') watch.last = now();
}

/** Safe to repeat, which it must be: `document.open()` drops all listeners. */
function startObserving() {
  // Every parsed node would be a mutation, and until the parser is done the page counts as changed anyway.
  if (document.readyState === 'loading') listen(document, 'readystatechange', startObserving);
  else observe(document);
  listen(view, 'input change toggle hashchange popstate transitionend animationend invalid submit beforeunload', noteEvent);
  listen(document, 'load', noteEvent);
  listen(view, 'copy', noteCopy);
  listen(view, 'scroll resize pointerover pointerdown pointerup keydown focusin focusout', noteStir);
}

let lastMark = null;

/** Searching a large page takes a while, and the answer holds until the next mutation. */
function busyMark() {
  const scopes = page && page.elements > LARGE_PAGE && !dirty && !watch.loading ? [...touched].filter(node => node.querySelector) : [document];
  if (!lastMark || lastMark.mutations !== mutations || document.readyState === 'loading') {
    lastMark = { mutations, el: scopes.map(scope => scope.querySelector(BUSY_MARK)).find(Boolean) };
  }
  return lastMark.el;
}

function looksBusy() {
  const mark = busyMark();
  if (mark && mark.getClientRects().length) return true;
  return watch.fresh.some(node => {
    const el = node.nodeType === 1 ? node : node.parentElement;
    return el && el.isConnected && el.childElementCount < 4 && BUSY_TEXT.test(tidy(el.textContent)) && el.getClientRects().length;
  });
}

/** Whether there is anything to read yet. Looks at no more of the page than it must. */
function hasContent() {
  if (!document.body) return false;
  const texts = document.createTreeWalker(document.body, 4);
  let length = 0;
  while (length < 30 && texts.nextNode()) {
    const text = tidy(texts.currentNode.data), el = texts.currentNode.parentElement;
    if (text && !BUSY_TEXT.test(text) && el.getClientRects().length) length += text.length;
  }
  return length >= 30;
}

/** Between a style sheet and one that it imports, no request is under way, and Firefox applies neither. */
const isUnstyled = () => document.readyState === 'interactive' && [...document.querySelectorAll('link[rel=stylesheet i][href]:not([disabled])')].some(link => !link.sheet);

function animating() {
  return document.getAnimations().some(animation => {
    const timing = animation.effect && animation.effect.getComputedTiming();
    return animation.playState === 'running' && timing && timing.endTime <= 700;
  });
}

/** Whether a form has been sent in place of this document. A busy browser starts on that long after the event. */
function isSubmitting({ submit }) {
  if (!submit || submit.defaultPrevented || !submit.target.isConnected) return false;
  const own = name => (submit.submitter && attr(submit.submitter, `form${name}`)) || attr(submit.target, name);
  const method = own('method').toLowerCase(), action = own('action') || document.URL;
  const isLoaded = !/^\s*(?!https?:)[a-z]+:/i.test(action) && method !== 'dialog' && (method === 'post' || !action.includes('#'));
  return isLoaded && /^(_self)?$/.test(own('target')) && !document.querySelector('base[target]');
}

/**
 * Resolve once the effect is over, or after `limit` ms.
 *
 * Once something has appeared, only short timers are awaited: a long one more often takes a message away than
 * brings one. Without hooks, timers and requests cannot be seen from here, so the page must stay quiet for longer.
 */
function settle({ limit, network, patient }) {
  if (!watch) beginWatch(true);
  const mine = watch, called = now();
  const quiet = HOOKED ? (mine.loading ? 4 : 12) : mine.loading ? 60 : 260, idle = HOOKED ? 300 : 700;
  return new Promise(resolve => {
    const finish = busy => {
      const field = mine.invalid;
      const invalid = field && !!field.validationMessage && { label: fieldName(field), reason: field.validationMessage };
      const landed = mine.landed || mine.loading; // a new document means that the input took the old one away
      const submitting = isSubmitting(mine);
      mine.submit = null;
      resolve({ hooked: HOOKED, busy, invalid, submitting, leaving: mine.leaving, opens: mine.opens, missed: mine.missed, landed, messages: [...mine.messages], copied: mine.copied, stored: storageChanged(mine) });
    };
    const check = () => {
      noteMutations(observer.takeRecords());
      readMessages(mine);
      if (watch !== mine || mine.missed || mine.leaving || mine.opens || isSubmitting(mine)) return finish(false);
      const time = now(), parsing = document.readyState === 'loading';
      const ready = !parsing && (mine.loading ? hasContent() : mine.shown) && !looksBusy();
      const patience = !ready ? LONGEST_TIMER : mine.loading ? 50 : patient ? 1500 : 400;
      let working = parsing || (mine.loading && isUnstyled()) || (network && mine.requests > 0);
      for (const delay of mine.timers.values()) working = working || delay <= patience;
      if (working) mine.worked = time;
      if (time - called >= (mine.loading && ready ? Math.min(limit, 1500) : limit)) return finish(working);
      const restless = time - mine.last < quiet || (!mine.loading && mine.last && (time - mine.styled < FRAME_GAP || animating()));
      const expecting = mine.loading ? !ready && !HOOKED : !mine.last;
      const waiting = time - Math.max(mine.worked, called) < (expecting ? idle : restless ? 800 : 0);
      if (working || waiting) later(check, 4);
      else finish(false);
    };
    check();
  });
}
