// The one entry that the server calls. Results leave as JSON text, which no page can disturb.

const methods = {
  snapshot, settle, begin, aim, throughFrame, focusField, holds, edited, breakLine, insertText,
  choices, choose, scrollPane, focused, adoptRoot, typeSecret, ready,
};

function entry(method, args) {
  if (method === 'frameElement') return page.frames.get(args.frame);
  if (method === 'actedOn') return actedOn;
  if (method === 'suspect') return suspects[args.index];
  const result = methods[method](args) || {};
  return result instanceof Promise ? result.then(toJson) : toJson(result);
}

Object.defineProperty(window, KEY, { value: entry });
startObserving();
if (HOOKED) {
  installHooks();
  begin();
  watch.loading = true;
}
