// Keeps a worker's WebSocket messages waiting. Follows queue.js, with `KEY` and the call's `args` in scope.

const key = Symbol.for(KEY);
if (!self[key]) {
  const state = { messages: messageQueue(), on: false }, { send, close } = WebSocket.prototype;
  Object.defineProperty(self, key, { value: state });
  WebSocket.prototype.send = function (data) {
    if (!state.on || this.readyState !== 1) return send.call(this, data);
    state.messages.add({ url: this.url, body: typeof data === 'string' ? data.slice(0, 100000) : null }, () => send.call(this, data));
  };
  WebSocket.prototype.close = function (...reasons) {
    state.messages.after(() => close.apply(this, reasons));
  };
}
if (args.verdicts) return self[key].messages.next(args);
self[key].on = args.on;
if (!args.on) self[key].messages.release();
return {};
