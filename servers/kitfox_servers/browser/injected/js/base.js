// The files of this folder share one closure per document (see script.py). They rely on the DOM alone.

// In an isolated world, `window` may be a sandbox that only inherits from the real one, and is no event target.
const view = document.defaultView;
const IN_PAGE_WORLD = globalThis === view;
const HOOKED = PRELOADED && IN_PAGE_WORLD; // the page's own calls can be watched
const SENDERS_HOOKED = HOOKED || (IN_USERS_BROWSER && IN_PAGE_WORLD); // in a tab that the user lends, from now on

// Pages replace built-ins, so keep the real ones.
const { Object, Array, String, Number, Boolean, Math, RegExp, Symbol, parseFloat, Map, Set, WeakMap, WeakSet, Promise, Proxy } = globalThis;
const { MutationObserver, Event, InputEvent, URL, CSS, HTMLInputElement } = view;
const { apply } = Reflect;
const { stringify } = JSON;
const { then } = Promise.prototype;
const styleOf = view.getComputedStyle.bind(view);
let later = view.setTimeout.bind(view);
const now = view.performance.now.bind(view.performance);
const addListener = EventTarget.prototype.addEventListener;
const listen = (target, types, handler) => {
  for (const type of types.split(' ')) apply(addListener, target, [type, handler, true]);
};

const setOf = words => new Set(words.split(' '));
const attr = (el, name) => el.getAttribute(name) || '';
const tidy = text => text.replace(/[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+/g, ' ').trim();
const hasWords = text => /[\p{L}\p{N}]/u.test(text);

const closedRoots = new WeakMap();
const shadowOf = el => el.shadowRoot || closedRoots.get(el) || el.openOrClosedShadowRoot || null;
const parentOf = node => node.assignedSlot || node.parentElement || (node.parentNode && node.parentNode.host) || null;

/** Visit an element's children as they are rendered: through its shadow root, or a slot's assigned nodes. */
function eachChild(el, visit) {
  const assigned = el.localName === 'slot' && el.assignedNodes ? el.assignedNodes() : null;
  if (assigned && assigned.length) for (const node of assigned) visit(node);
  else for (let node = (shadowOf(el) || el).firstChild; node; node = node.nextSibling) visit(node);
}

function within(node, ancestor) {
  while (node && node !== ancestor) node = parentOf(node);
  return !!node;
}

function toJson(value) {
  const patched = [Array.prototype, Object.prototype, String.prototype]
    .map(owner => [owner, Object.getOwnPropertyDescriptor(owner, 'toJSON')])
    .filter(pair => pair[1]);
  for (const [owner] of patched) delete owner.toJSON;
  try {
    return stringify(value);
  } finally {
    for (const [owner, descriptor] of patched) Object.defineProperty(owner, 'toJSON', descriptor);
  }
}
