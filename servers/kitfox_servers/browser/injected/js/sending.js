// Notes which code sends each request, and keeps back what no route can stop: messages, and what a leaving page sends.

const sendings = []; // the latest
const ownSendings = []; // those from before the first action
const sharedPorts = new WeakMap(), workerAddresses = new WeakMap();
let keeping = null; // what the server has asked to have kept back

function bodyText(body) {
  if (body instanceof view.FormData) return `${new view.URLSearchParams([...body].map(([name, value]) => [name, value.name ?? value]))}`;
  if (body === undefined || body === null) return '';
  return typeof body === 'string' || body instanceof view.URLSearchParams ? `${body}`.slice(0, 100000) : null;
}

function noteSending(method, url, data, beacon) {
  const body = bodyText(data), isText = typeof data === 'string' && data === body;
  const timer = lineage, action = timer ? timer.action : 0;
  const by = !timer ? '' : action ? 'action' : timer.hasTicked && !timer.hasSent ? 'roused' : 'clock';
  const sending = { method: `${method}`.toUpperCase(), url: new URL(url, document.baseURI).href.split('#')[0], body, isText, beacon, by, action, at: now() };
  if (timer && (by !== 'roused' || !firstAction)) timer.hasSent = true;
  if (sendings.push(sending) > 50) sendings.shift();
  if (!firstAction && sending.method !== 'GET' && ownSendings.push(sending) > 50) ownSendings.shift();
  return sending;
}

const aged = sending => ({ ...sending, documentAge: now() / 1000 });

/** Of several like sendings, one that the last action may have caused stands for all. `size` is the body's, in bytes. */
function senderOf({ method, url, size }) {
  const fits = it => it.method === method && it.url === url && (!size || !it.isText || new TextEncoder().encode(it.body).length === size);
  const alike = sendings.filter(fits).reverse();
  const sending = alike.find(it => it.by !== 'clock' && it.at >= lastAction && now() - it.at < 2000) || alike[0];
  return SENDERS_HOOKED ? aged(sending || {}) : {};
}

const messages = messageQueue();
const isLeaving = () => !!keeping && keeping.onLeaving && !!view.event && /^(pagehide|unload|visibilitychange|freeze)$/.test(view.event.type);

/** Start or stop keeping things back. */
function keepBack({ on, action, onLeaving, workers }) {
  if (on) noteAction(action);
  keeping = on ? { onLeaving, workers } : null;
  if (!on) messages.release();
  const mayShare = !SENDERS_HOOKED && view.dispatchEvent(new Event(`${KEY}unshared`, { cancelable: true })); // see script.py
  const isControlled = !!(navigator.serviceWorker && navigator.serviceWorker.controller);
  return { hooked: SENDERS_HOOKED, own: ownSendings.splice(0), isControlled, mayShare, sharesInline: mayShare && [...document.scripts].some(it => it.text.includes('new SharedWorker')) };
}

function noteAction(id) {
  actionId = id;
  lastAction = now();
  firstAction ||= lastAction;
}

const heldMessages = args => apply(then, messages.next(args), [({ held }) => ({ held: held.map(aged) })]);

/** Resolve once no timer that an action has set is waiting. One that only takes a message away counts too. */
function timersOver({ limit }) {
  const deadline = lastAction + limit;
  return new Promise(resolve => {
    const check = waited => ([...actionTimers.values()].some(due => due < deadline) && now() < deadline ? later(check, 20, true) : resolve({ waited }));
    check(false);
  });
}

function hookSenders() {
  const noting = note => (call, self, args) => {
    let sending = null;
    try {
      sending = note(self, ...args);
    } catch {} // the page's call must end as it would have
    return sending && sending.method !== 'GET' && isLeaving() ? !!sending.beacon || new Promise(() => {}) : call();
  };
  hook(view, 'fetch', noting((_, input, init = {}) => noteSending(init.method || input.method || 'GET', input.url || input, input.url && !init.body ? input : init.body)));
  const opened = new WeakMap();
  hook(XMLHttpRequest.prototype, 'open', noting((xhr, method, url) => void opened.set(xhr, [method, url])));
  hook(XMLHttpRequest.prototype, 'send', noting((xhr, body) => noteSending(...opened.get(xhr), body)));
  hook(Navigator.prototype, 'sendBeacon', noting((_, url, body) => noteSending('POST', url, body, true)));

  hook(view.WebSocket.prototype, 'send', (call, socket, [data]) => {
    if (socket.readyState !== 1) return call();
    const sending = noteSending('MESSAGE', socket.url, data);
    return keeping ? messages.add(sending, call, request()) : call();
  });
  hook(view.WebSocket.prototype, 'close', call => messages.after(call));
  const posting = (addresses, isKept) => (call, target, [data]) => {
    if (!addresses.has(target)) return call();
    let body = data;
    try {
      body = typeof data === 'string' ? data : stringify(data);
    } catch {} // it has a cycle
    const sending = noteSending('MESSAGE', addresses.get(target), body);
    return keeping && isKept() && !(view.event && /unload|pagehide/.test(view.event.type)) ? messages.add(sending, call, request()) : call();
  };
  hook(view.MessagePort.prototype, 'postMessage', posting(sharedPorts, () => true));
  hook(view.Worker.prototype, 'postMessage', posting(workerAddresses, () => keeping.workers));
  hookConstructor('SharedWorker', (worker, url) => sharedPorts.set(worker.port, `${url}`));
  hookConstructor('Worker', (worker, url) => workerAddresses.set(worker, `${url}`));
}
