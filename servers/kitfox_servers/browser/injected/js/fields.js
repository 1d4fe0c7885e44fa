// The page's side of typing and choosing.
function announce(el) {
  el.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  el.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Like `aim`, for input that needs no free point: only a layer over the page stands in its way. */
function approach(control) {
  const point = reach(control);
  if (point.problem === 'covered' && (point.wide || document.querySelector('dialog:modal'))) return point;
  if (control.el.closest('[inert]')) return { problem: 'disabled' };
  begin();
  actedOn = control.el;
  if (control.el === document.body) view.focus();
  control.el.focus({ preventScroll: true });
  return null;
}

const TERMINAL = '.xterm, .terminal'; // it has no text to replace, and runs each line
let editor = null; // the box that draws the text of the hidden field that is being typed into

/** A field for one character and those that follow it, as a code is asked for. */
function codeBoxes(el) {
  for (let up = el.parentElement, depth = 0; el.maxLength === 1 && up && depth < 3; up = up.parentElement, depth++) {
    const boxes = [...up.querySelectorAll('input[maxlength="1"]')];
    if (boxes.length > 1) return boxes.slice(boxes.indexOf(el));
  }
  return [];
}

function focusBox({ at }) {
  const box = codeBoxes(actedOn)[at];
  if (box) box.focus();
  if (box) box.select();
}

/** Where a scripted slider stands, and the track on which it can be dragged. */
const slider = onControl(control => {
  const { el } = control, number = (name, usual) => (el.hasAttribute(name) ? +attr(el, name) : usual);
  let track = el;
  while (track.parentElement && Math.max(track.offsetWidth, track.offsetHeight) < 60) track = track.parentElement;
  const { width, height } = track.getBoundingClientRect();
  if (activeElement() !== el) approach(control);
  return { value: number('aria-valuenow', 0), least: number('aria-valuemin', 0), most: number('aria-valuemax', 100), width, height };
});

/** Ready a field for the keyboard. Dates, colours and sliders take their value here, since keys differ by locale. */
const focusField = onControl((control, { text }) => {
  const { el } = control;
  if (isReadonly(el)) return { problem: 'readonly' };
  const picked = el.localName === 'input' && PICKED_TYPES.has(el.type);
  if (el.localName === 'input' && (picked || el.type === 'number')) {
    const trial = el.cloneNode();
    trial.value = text;
    if (text && (!trial.value || (el.type === 'color' && trial.value !== text.toLowerCase()))) return { problem: 'format' };
  }
  const refusal = approach(control);
  if (refusal) return refusal;
  if (picked) {
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(el, text);
    announce(el);
    return { done: true };
  }
  if (!within(el.getRootNode().activeElement, el)) return { problem: 'unfocused' };
  editor = control.editor;
  if (editor) return { filled: !editor.closest(TERMINAL), rich: true, pastes: true, terminal: !!editor.closest(TERMINAL) };
  if (el.select) el.select();
  // An email or number field does not tell whether its text is selected, and in Camoufox it may not be.
  const picks = el.matches('[role=combobox], [aria-autocomplete], [aria-controls], [role=combobox] *');
  return { filled: !!valueOf(el), rich: !el.select, pastes: !el.select && /^(pre|break-spaces)/.test(styleOf(el).whiteSpace) && /mono/i.test(styleOf(el).fontFamily), unsure: !!el.select && el.selectionStart === null, boxes: codeBoxes(el).length, picks };
});

/** A page that redraws itself at each key takes the field away in mid-word. Select the text of the field in its place. */
function selectRedrawn({ text }) {
  const old = actedOn;
  if (!old || old.isConnected || !old.select || old.value === text || !text.startsWith(old.value)) return {};
  const marks = el => el.getAttributeNames().filter(name => !/^(value|class|style)$/.test(name)).map(name => `${name}=${attr(el, name)}`).join();
  const twins = [...document.querySelectorAll(old.localName)].filter(el => marks(el) === marks(old));
  if (twins.length !== 1 || twins[0].value !== old.value) return {};
  [actedOn] = twins;
  actedOn.focus();
  actedOn.select();
  return { found: true };
}

/** Compare inside the page, so that a password never leaves it. */
function holds({ text }) {
  const boxes = codeBoxes(actedOn), drawn = editor && editor.contains(actedOn) ? editor.innerText : null, bare = words => words.replace(/[\s\u200b]/g, '');
  const value = drawn !== null ? drawn : boxes.length ? boxes.map(box => box.value).join('') : valueOf(actedOn);
  const same = drawn !== null ? !drawn.trim() || text.split('\n').some(line => bare(drawn).includes(bare(line))) : tidy(value) === tidy(boxes.length ? text.replace(/[\s-]/g, '') : text) || !actedOn.isConnected;
  return { same, pending: watch.timers.size > 0, length: value.length, value: isPassword(actedOn) ? null : value };
}

let editsSeen = 0;

/** Whether the page has changed since the last call. With `wait`, an editor that draws late gets a moment. */
function edited({ wait }) {
  const deadline = now() + (wait ? 300 : 0);
  return new Promise(resolve => {
    const check = () => {
      noteMutations(observer.takeRecords());
      if (mutations === editsSeen && now() < deadline) return later(check, 4);
      resolve({ edited: mutations !== editsSeen });
      editsSeen = mutations;
    };
    check();
  });
}

/** Announce input to the focused element. Returns false if an editor took it over. */
function offerInput(inputType, data) {
  return (activeElement() || actedOn).dispatchEvent(new InputEvent('beforeinput', { inputType, data, bubbles: true, cancelable: true, composed: true }));
}

/** Ask an editor for a new paragraph without the Enter key, which might send the text. */
function breakLine() {
  if (offerInput('insertParagraph', null)) document.execCommand(/^pre/.test(styleOf(actedOn).whiteSpace) ? 'insertLineBreak' : 'insertParagraph');
}

/** Offer text as a paste, which editors take as it is: they close no bracket, indent no line and run nothing. */
function paste({ text }) {
  const event = new view.ClipboardEvent('paste', { clipboardData: new view.DataTransfer(), bubbles: true, cancelable: true, composed: true });
  event.clipboardData.setData('text/plain', text);
  (activeElement() || actedOn).dispatchEvent(event);
}

function insertText({ text }) {
  if (offerInput('insertText', text)) document.execCommand('insertText', false, text);
}

function activeElement() {
  let el = document.activeElement;
  while (el && shadowOf(el) && shadowOf(el).activeElement) el = shadowOf(el).activeElement;
  return el;
}

/** Not by the keyboard, which any frame can take the focus of. Fields that hold a secret show as passwords do. */
const typeSecret = onControl(({ el }, { text, origin }) => {
  if (view.origin !== origin) return { problem: 'stale' };
  if (activeElement() !== el) return { problem: 'unfocused' };
  if (!el.select) view.getSelection().selectAllChildren(el);
  for (const piece of el.maxLength === 1 ? text : [text]) { // a row of boxes moves the focus on by itself
    passwords.add(activeElement());
    insertText({ text: piece });
  }
  return { whole: el.maxLength === 1 || !el.isConnected || tidy(valueOf(el)) === tidy(text) };
});

const ready = onControl(({ el }) => void (actedOn = el));

const choices = onControl(({ el }) => ({
  options: [...el.options].map(option => {
    const group = option.parentElement.localName === 'optgroup' ? tidy(option.parentElement.label) : '';
    return { label: optionLabel(option), value: option.value, group, disabled: option.matches(':disabled') };
  }),
}));

const choose = onControl((control, { index }) => {
  const refusal = approach(control);
  if (refusal) return refusal;
  const option = control.el.options[index];
  option.selected = true;
  announce(control.el);
  return { stuck: option.selected || !option.isConnected };
});

