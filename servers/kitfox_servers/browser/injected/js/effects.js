// What an action does beside changing the page for good: messages that may go again, copies, and writes to storage.
const LIVE_REGION = '[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], output';
const MAX_NOTICES = 40;
const NOTICE_LENGTH = 300;

/** Keep an eye on a small element that has just come, changed its text, or been restyled. */
function noteMessage({ type, target, addedNodes }) {
  const added = type === 'childList' && [...addedNodes].find(node => node.nodeType === 1);
  const el = added || (target.nodeType === 1 ? target : target.parentElement);
  if (watch.notices.size >= MAX_NOTICES) watch.notices.delete(watch.notices.values().next().value);
  if (el && el.childElementCount < 6 && el !== document.body && el.textContent.length < NOTICE_LENGTH) watch.notices.add(el);
}

/** A live region, or a box that floats over the page and is no dialog or menu. */
function isNotice(el) {
  if (el.closest(LIVE_REGION) || /toast|snackbar|flash/i.test(attr(el, 'class'))) return true;
  if (el.querySelector('input, select, textarea') || el.querySelectorAll(CONTROL_SELECTOR).length > 1 || el.matches(CONTROL_SELECTOR)) return false;
  return [el, el.parentElement].some(box => box && styleOf(box).position === 'fixed' && box.getBoundingClientRect().height < 200 && box.textContent.length < NOTICE_LENGTH);
}

function readMessages({ notices, messages }) {
  for (const el of notices) {
    const isOne = el.isConnected && isNotice(el), text = isOne && seenText(el);
    if (text && hasWords(text) && !BUSY_TEXT.test(text) && messages.size < 4) messages.add(text);
    if (text || !isOne) notices.delete(el); // one that is still sliding in gets another look
  }
}

function noteCopied(text) {
  if (watch && typeof text === 'string' && ![...lastPasswords].some(field => field.value && text.includes(field.value))) watch.copied = text;
}

function noteCopy() {
  const el = activeElement(), isField = el && typeof el.selectionStart === 'number';
  if (!(isField && passwords.has(el))) noteCopied(isField ? el.value.slice(el.selectionStart, el.selectionEnd) : `${view.getSelection()}`);
}

/** All of web storage as one text. A sandboxed frame has none. */
function storageText() {
  try {
    return toJson([view.localStorage, view.sessionStorage].map(store => Object.keys(store).sort().map(key => [key, store.getItem(key)])));
  } catch {
    return '';
  }
}

/** Put web storage back as it was when the action began. */
function restoreStorage() {
  if (!watch || !watch.storage || watch.storage === storageText()) return {};
  [view.localStorage, view.sessionStorage].forEach((store, at) => {
    store.clear();
    for (const [key, value] of JSON.parse(watch.storage)[at]) store.setItem(key, value);
  });
  return { restored: true };
}

const storageChanged = ({ stored, storage }) => !!stored || (storage !== undefined && storage !== storageText());
