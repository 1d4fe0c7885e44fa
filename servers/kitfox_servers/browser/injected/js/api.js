// The one entry that the server calls. Results leave as JSON text after KEY, which no page can disturb.

const extent = () => ({ width: innerWidth, height: innerHeight, pageWidth: document.documentElement.scrollWidth });

/** The page is the user's again. */
function leave() {
  keepBack({ on: false });
  [aimed, isLeft] = [null, true];
  if (recorder) Object.assign(recorder, { pointing: false, send() {} });
  if (outlined) outlined.cancel();
}

const methods = {
  snapshot, settle, begin, aim, throughFrame, focusField, holds, edited, breakLine, insertText,
  choices, choose, scrollPane, focused, adoptRoot, typeSecret, ready, extent, paste, focusBox, slider, outline,
  forms, finishDoubleClick, selectRedrawn, senderOf, keepBack, heldMessages, timersOver, restoreStorage,
  boxes, sourceOf, picturesNamed, reading, record, leave, catchPicker: args => (IN_USERS_BROWSER ? catchPicker(args) : {}),
};
const finders = { frameElement: args => page.frames.get(args.frame), actedOn: () => actedOn, suspect: args => suspects[args.index] };

function entry(method, args) {
  if (builtinsAreBroken()) return 'broken';
  if (finders[method]) return page && finders[method](args);
  const send = result => KEY + toJson(result || {});
  try {
    const result = methods[method](args);
    return result instanceof Promise ? apply(then, result, [send]) : send(result);
  } catch (error) {
    broken = IN_PAGE_WORLD && method === 'snapshot'; // the isolated world may do better
    return broken ? 'broken' : send({ thrown: `${error}` });
  }
}

openDoor(entry); // first: where a page has frozen its built-ins this throws, and nothing is left behind
if (IN_USERS_BROWSER && IN_PAGE_WORLD && 'mozInnerScreenX' in view) actAsIfInFront();
if (IN_PAGE_WORLD) rememberBuiltins();
startObserving();
if (SENDERS_HOOKED) {
  hideTraces();
  installHooks();
  hookSenders();
  begin();
  watch.loading = HOOKED;
} else askHooks();
