// What the DOM does not tell: click listeners, closed shadow roots, and the timers and requests that an action starts.
// Proxies keep each function's name, length and native `toString`.

const CLICK_EVENTS = setOf('click dblclick mousedown mouseup pointerdown pointerup');
const listened = new WeakSet();
const pressListened = new WeakSet();

function hook(owner, name, handler) {
  if (!owner || typeof owner[name] !== 'function') return;
  owner[name] = new Proxy(owner[name], { apply: (real, self, args) => handler(() => apply(real, self, args), self, args) });
}

let running = null; // the timer whose callback runs now
let ran = null; // the last one that did: promises that it resolved run just after it

/** The watch that work started now belongs to. Clocks and pollers that were already going belong to none. */
function cause() {
  const parent = running || (ran && !window.event && now() - ran.end < 2 ? ran : null);
  if (!parent) return { watch, depth: 0 };
  return { watch: parent.watch === watch && parent.depth < 4 ? watch : null, depth: parent.depth + 1 };
}

function hookTimer(start, cancel, kind) {
  hook(window, start, (call, _, args) => {
    const callback = args[0], delay = kind === 'frame' ? 16 : +args[1] || 0;
    if (typeof callback !== 'function') return call();
    const ownerless = { watch: null, depth: 0 };
    let timer = kind === 'interval' && (!watch || watch.loading) ? ownerless : cause();
    args[0] = function (...rest) {
      running = timer;
      try {
        return apply(callback, this, rest);
      } finally {
        running = null;
        ran = timer;
        timer.end = now();
        if (timer.watch) timer.watch.timers.delete(kind + id);
        timer = ownerless; // only an interval's first tick is the action's doing
      }
    };
    const id = call();
    if (timer.watch && delay <= LONGEST_TIMER) timer.watch.timers.set(kind + id, delay);
    return id;
  });
  hook(window, cancel, (call, _, args) => {
    if (watch) watch.timers.delete(kind + args[0]);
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
  closedRoots.set(root.host, root);
  observe(root);
}

function installHooks() {
  hook(Element.prototype, 'attachShadow', call => {
    const root = call();
    adoptRoot(root);
    return root;
  });
  hook(EventTarget.prototype, 'addEventListener', (call, target, args) => {
    if (target && CLICK_EVENTS.has(args[0])) listened.add(target);
    if (target && (args[0] === 'mousedown' || args[0] === 'pointerdown')) pressListened.add(target);
    return call();
  });
  hookTimer('setTimeout', 'clearTimeout', 'timeout');
  hookTimer('setInterval', 'clearInterval', 'interval');
  hookTimer('requestAnimationFrame', 'cancelAnimationFrame', 'frame');
  const promised = call => call().finally(request());
  hook(window, 'fetch', promised);
  for (const reader of ['text', 'json', 'blob', 'arrayBuffer']) hook(Response.prototype, reader, promised);
  hook(XMLHttpRequest.prototype, 'send', (call, xhr) => {
    call();
    if (xhr.readyState !== 4) apply(addListener, xhr, ['loadend', request(), { once: true }]);
  });
  hook(window, 'open', (call, _, args) => {
    const opened = call();
    if (watch && opened !== window && (!args[1] || args[1] === '_blank')) watch.opens = true;
    return opened;
  });
}
