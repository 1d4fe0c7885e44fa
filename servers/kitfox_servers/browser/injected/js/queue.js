// Messages that wait, in their order, until the server says of each whether it goes out. Workers get this file too.

function messageQueue() {
  const waiting = [];
  let wake = () => {};
  const flush = verdicts => {
    while (waiting.length && (verdicts.length || !waiting[0].sending)) {
      const { sending, send, ended } = waiting.shift();
      if (ended) ended();
      try {
        if (!sending || verdicts.shift()) send();
      } catch {} // its socket has closed
    }
  };
  const held = () => ({ held: waiting.filter(it => it.sending).map(it => it.sending) });
  return {
    add: (sending, send, ended) => void (waiting.push({ sending, send, ended }), wake()),
    after: send => (waiting.length ? void waiting.push({ send }) : send()),
    release: () => void (flush(waiting.map(() => false)), wake()),
    /** Apply the verdicts on the last ones, and resolve with those that wait next. */
    next({ verdicts }) {
      flush(verdicts);
      return new Promise(resolve => (waiting.length ? resolve(held()) : (wake = () => resolve(held()))));
    },
  };
}
