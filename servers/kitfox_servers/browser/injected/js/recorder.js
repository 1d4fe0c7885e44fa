// Tells the server what a person does, each time with the page as it was just then: the next moment it may be gone.

const PASSED_KEYS = setOf('Enter Escape ArrowDown ArrowUp');
let recorder = null; // { send, pointing }
let edit = null; // the field that has the keyboard: { el, value, isTold }
let invalidField = null; // for which the browser's own check may have stopped a form
let outlined = null;

function controlOver(target) {
  const byElement = new Map(page.controls.flatMap(control => [control.editor, control.box.el, control.el].filter(Boolean).map(el => [el, control])));
  for (let el = target; el; el = parentOf(el)) {
    const control = byElement.get(el) || (el.localName === 'label' && byElement.get(el.control));
    if (control) return control;
  }
  return null;
}

function tellDeed(kind, target, more = () => ({})) {
  const seen = snapshot({}), control = page && controlOver(target);
  if (!page) return;
  const isNative = !!control && NATIVE_FIELDS.has(control.el.localName);
  recorder.send({ kind, page: seen, id: control ? control.id : 0, isNative, errors: shownErrors(), wasRefused: !!invalidField, ...more(control) });
  invalidField = null;
  if (edit) edit.isTold = false;
}

const isTyped = el => !!el && (el.localName === 'textarea' || el.isContentEditable || (el.localName === 'input' && !BUTTON_INPUTS.has(el.type) && !/checkbox|radio|file/.test(el.type)));

function recordFocus() {
  const el = activeElement();
  edit = isTyped(el) ? { el, value: valueOf(el) } : null;
}

/** An editor with its own model gives no input event, so a key or a paste also counts. */
function recordTyping(event) {
  const el = event.type === 'input' ? event.composedPath()[0] : activeElement();
  if (!event.isTrusted || !isTyped(el) || recorder.pointing) return;
  if (!edit || edit.el !== el) edit = { el, value: event.type === 'input' ? null : valueOf(el) };
  const value = edit.editor ? edit.editor.innerText : valueOf(el);
  if (value === edit.value) return;
  if (edit.isTold) recorder.send({ kind: 'text', value });
  else tellDeed('type', el, control => ({ value: (edit.editor = control && control.editor) ? edit.editor.innerText : value }));
  Object.assign(edit, { value, isTold: true });
}

function recordChange(event) {
  const el = event.composedPath()[0];
  if (!event.isTrusted || recorder.pointing) return;
  if (el.localName === 'select') tellDeed('select', el, () => ({ values: [...el.selectedOptions].map(optionLabel), isMultiple: el.multiple }));
  else if (el.type === 'checkbox' || el.type === 'radio') tellDeed('toggle', el, () => ({ value: `${el.checked}` }));
  else if (el.type === 'file' && el.files.length) {
    const file = el.files[0], reader = new view.FileReader();
    tellDeed('upload', el, () => ({ value: file.name, count: el.files.length }));
    reader.onload = () => recorder.send({ kind: 'file', value: file.name, content: reader.result.split(',').pop() });
    if (file.size <= 25e6) reader.readAsDataURL(file);
  }
}

function recordKey(event) {
  if (!event.isTrusted || event.repeat || event.isComposing || recorder.pointing) return;
  const held = [event.ctrlKey && 'Control', event.metaKey && 'Meta', event.altKey && 'Alt'].filter(Boolean), el = activeElement();
  const isShortcut = held.length && /^(Enter|s)$/.test(event.key), isSpace = event.key === ' ' && !isTyped(el);
  if (isShortcut || (!held.length && !event.shiftKey && (isSpace || PASSED_KEYS.has(event.key)))) {
    tellDeed('key', el, () => ({ value: [...held, isSpace ? 'Space' : event.key].join('+') }));
  }
}

function pointedAt(el, control) {
  const cell = el.closest('th, td'), text = tidy((cell && cell.localName === 'th' ? cell : el).innerText || '');
  let block = el.closest('tr') || el;
  while (block.parentElement && styleOf(block).display.startsWith('inline')) block = block.parentElement;
  return { value: text, around: tidy(block.innerText || ''), isField: !!control && !!control.field };
}

function recordPointer(event) {
  if (!event.isTrusted) return;
  const target = elementAt(event.clientX, event.clientY);
  if (recorder.pointing) {
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.type === 'pointerdown' && target) tellDeed('point', target, control => pointedAt(target, control));
  } else if (event.type === 'pointerdown' && !event.button && !event.ctrlKey && !event.metaKey) tellDeed('click', target);
  else if (event.type === 'dblclick') recorder.send({ kind: 'double' });
}

function outlinePointed(event) {
  if (outlined) outlined.cancel();
  const mark = { outline: '2px solid #e8590c', outlineOffset: '-1px' };
  outlined = recorder.pointing && event.composedPath()[0].animate([mark, mark], { duration: 1, fill: 'forwards' });
}

const noteRefusal = ({ target }) => later(() => void (invalidField ||= target.validationMessage && target));

/** Safe to repeat. `binding` names the function that reaches the server. */
function record({ binding, pointing }) {
  const deliver = globalThis[binding];
  if (!deliver) return;
  if (!recorder) {
    recorder = { send: deed => void deliver(toJson(deed)) };
    const [visit] = view.performance.getEntriesByType('navigation');
    if (view === view.top && /^http/.test(location.href)) recorder.send({ kind: 'arrive', value: location.href, how: visit ? visit.type : '', referrer: document.referrer });
    for (const box of IN_PAGE_WORLD ? ['confirm', 'prompt'] : []) {
      hook(view, box, (call, _, [message]) => {
        const answer = call();
        recorder.send({ kind: 'box', message: `${message ?? ''}`, isAccepted: answer !== false && answer !== null, value: typeof answer === 'string' ? answer : '' });
        return answer;
      });
    }
  }
  recorder.pointing = pointing;
  listen(view, 'pointerdown mousedown pointerup mouseup click dblclick', recordPointer);
  listen(view, 'pointerover', outlinePointed);
  listen(view, 'focusin', recordFocus);
  listen(view, 'input keyup', recordTyping);
  listen(view, 'change', recordChange);
  listen(view, 'keydown', recordKey);
  listen(view, 'invalid', noteRefusal);
}
