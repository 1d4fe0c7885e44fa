// What the DOM does not tell: click listeners, closed shadow roots, and the timers and requests that an action starts.

const CLICK_EVENTS = setOf('click dblclick contextmenu mousedown mouseup pointerdown pointerup');
let listened = new WeakSet();
const pressListened = new WeakSet(), hoverListened = new WeakSet(), dropListened = new WeakSet();
const watchedForScroll = new WeakSet(); // by an IntersectionObserver
let hasCallbacks = false; // the page has added a listener, a timer or an IntersectionObserver

let running = null; // the timer whose callback runs now
let ran = null; // the last one that did: promises that it resolved run just after it

/** The watch that work started now belongs to. Clocks and pollers that were already going belong to none. */
function cause() {
  const parent = running || (ran && !view.event && now() - ran.end < 2 ? ran : null);
  if (!parent) return { watch, depth: 0 };
  return { watch: parent.watch === watch && parent.depth < 4 ? watch : null, depth: parent.depth + 1 };
}

let firstAction = 0, lastAction = 0; // when they began
let actionId = 0; // the server's number for the last one
let lineage = null; // of the timer whose callback runs now, or whose promises do
const actionTimers = new Map(); // those that an action has set and that still wait, with when each is due

/** What stands behind a new timer: `action` is the number of one, or 0. A timer that sets itself again stays the same. */
const lineageOf = callback => (lineage && lineage.callback === callback ? lineage : { callback, action: lineage ? lineage.action : actionId });

function endLineage(own, microtasks) {
  if (microtasks) apply(then, Promise.resolve(), [() => endLineage(own, microtasks - 1)]);
  else if (lineage === own) lineage = null;
}

function hookTimer(start, cancel, kind) {
  hook(view, start, (call, _, args) => {
    const callback = args[0], delay = kind === 'frame' ? 16 : +args[1] || 0;
    if (typeof callback !== 'function') return call();
    hasCallbacks = true;
    const ownerless = { watch: null, depth: 0 };
    let timer = kind === 'interval' && (!watch || watch.loading) ? ownerless : cause();
    const own = lineageOf(callback);
    args[0] = function (...rest) {
      running = timer;
      lineage = own;
      try {
        return apply(callback, this, rest);
      } finally {
        running = null;
        own.hasTicked = true;
        endLineage(own, keeping && kind !== 'frame' ? 12 : 0);
        if (kind !== 'interval') actionTimers.delete(id);
        ran = timer;
        timer.end = now();
        if (timer.watch) timer.watch.timers.delete(kind + id);
        timer = ownerless; // only an interval's first tick is the action's doing
      }
    };
    const id = call();
    if (timer.watch && delay <= LONGEST_TIMER) timer.watch.timers.set(kind + id, delay);
    if (own.action && keeping && kind !== 'frame') actionTimers.set(id, now() + delay);
    return id;
  });
  hook(view, cancel, (call, _, args) => {
    if (watch) watch.timers.delete(kind + args[0]);
    if (kind !== 'frame') actionTimers.delete(args[0]);
    return call();
  });
}

/** Count a request against its watch, and return the function that ends it. */
function request() {
  const owner = cause().watch;
  if (!owner) return () => {};
  owner.requests++;
  return () => {
    owner.requests--;
    owner.last = now();
  };
}

function adoptRoot(root) {
  noteStir();
  closedRoots.set(root.host, root);
  observe(root);
}

/** From an isolated world, ask the hooked copy of this script, if there is one, which elements have listeners. */
function askHooks() {
  const has = target => !target.dispatchEvent(new Event(KEY, { cancelable: true, composed: true }));
  if (has(view)) listened = { has };
}

function installHooks() {
  const { composedPath, preventDefault } = Event.prototype;
  listen(view, KEY, event => {
    const target = apply(composedPath, event, [])[0];
    if (target === view || listened.has(target)) apply(preventDefault, event, []);
  });
  hook(Element.prototype, 'attachShadow', call => {
    const root = call();
    adoptRoot(root);
    return root;
  });
  hook(EventTarget.prototype, 'addEventListener', (call, target, args) => {
    noteStir();
    hasCallbacks = true;
    if (target && CLICK_EVENTS.has(args[0])) listened.add(target);
    if (target && (args[0] === 'mousedown' || args[0] === 'pointerdown')) pressListened.add(target);
    if (target && (args[0] === 'mouseenter' || args[0] === 'mouseover' || args[0] === 'pointerenter')) hoverListened.add(target);
    if (target && args[0] === 'drop') dropListened.add(target);
    return call();
  });
  hook(IntersectionObserver.prototype, 'observe', (call, _, args) => void (call(), watchedForScroll.add(args[0]), (hasCallbacks = true)));
  for (const change of ['add', 'put', 'delete', 'clear']) hook(IDBObjectStore.prototype, change, call => ((watch.stored = true), call()));
  if (view.Clipboard) hook(view.Clipboard.prototype, 'writeText', (call, _, args) => (noteCopied(args[0]), call()));
  hook(DataTransfer.prototype, 'setData', (call, _, args) => (view.event && view.event.type === 'copy' && /^text(\/plain)?$/.test(args[0]) && noteCopied(args[1]), call()));
  hook(HTMLFormElement.prototype, 'submit', (call, form) => void (call(), (watch.submit = { target: form })));
  hookTimer('setTimeout', 'clearTimeout', 'timeout');
  hookTimer('setInterval', 'clearInterval', 'interval');
  hookTimer('requestAnimationFrame', 'cancelAnimationFrame', 'frame');
  const { finally: afterwards } = Promise.prototype, promised = call => apply(afterwards, call(), [request()]);
  hook(view, 'fetch', promised);
  for (const reader of ['text', 'json', 'blob', 'arrayBuffer']) hook(Response.prototype, reader, promised);
  hook(XMLHttpRequest.prototype, 'send', (call, xhr) => {
    call();
    if (xhr.readyState !== 4) apply(addListener, xhr, ['loadend', request(), { once: true }]);
  });
  const popups = new WeakSet();
  hook(view, 'open', (call, _, args) => {
    const opened = call(); // null with `noopener`; a name may also lead to a frame, or to a window that is open already
    const isNew = opened ? opened.top === opened && opened !== view.top && !popups.has(opened) : !args[1] || args[1] === '_blank';
    if (opened) popups.add(opened);
    if (watch && isNew) watch.opens = true;
    return opened;
  });
}
