// Gives each control an id that stays only while the element stands for the same thing.

const ROW_SELECTOR = 'tr, li, article, [role=row], [role=listitem], [role=article]';
const CLOCK = /\d+:\d\d(:\d\d)?|\d+ ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?)\b|just now/gi;
const serials = new WeakMap();
const known = new WeakMap(); // element -> { id, print, row }
let nextId = 1;
let actedOn = null;

/** A number for a form or a frame. */
function serial(el) {
  if (!serials.has(el)) serials.set(el, nextId++);
  return serials.get(el);
}

/**
 * The text that says which record a control belongs to: its row, or for one of several controls with one label,
 * the smallest box around it that holds text and none of its twins.
 */
function rowOf(control, twins, texts) {
  const alone = twins.length === 1;
  if (control.href || (alone && (control.role === 'textbox' || control.role === 'select'))) return null;
  const neighbours = [twins[control.rank - 1], twins[control.rank + 1]].filter(Boolean);
  let best = null;
  for (let box = control.box.parent, depth = 0; box && depth < 8; box = box.parent, depth++) {
    if (box.to - box.from > 60 || neighbours.some(twin => within(twin.el, box.el))) break;
    if (box.to === box.from) continue;
    const isRow = box.el.matches(ROW_SELECTOR);
    if (isRow || (!alone && !best)) best = box;
    if (isRow) break;
  }
  if (best) return { el: best.el, texts: texts.slice(best.from, best.to) };
  const from = Math.max(control.box.from - 3, control.rank ? twins[control.rank - 1].box.to : 0);
  return alone ? null : { el: control.el, texts: texts.slice(from, control.box.from) };
}

/** A row may gain text and its clock may tick. The row just acted in may change more, as long as its name stays. */
function sameRow(before, after, row) {
  if (!before || !after) return true;
  const lost = before.filter(text => !after.includes(text));
  if (!lost.length) return true;
  const name = before.find(text => /\p{L}/u.test(text));
  return within(actedOn, row.el) && !!name && after.includes(name) && 2 * lost.length <= before.length;
}

function identify(controls, texts) {
  const byLabel = new Map(), live = new Map();
  for (const control of controls) {
    if (!byLabel.has(control.label)) byLabel.set(control.label, []);
    control.rank = byLabel.get(control.label).push(control) - 1;
  }
  for (const control of controls) {
    const twins = byLabel.get(control.label), row = rowOf(control, twins, texts);
    const steady = row && row.texts.map(text => text.replace(CLOCK, '#'));
    const print = `${control.role}\n${control.guessed ? '' : control.label}\n${control.href || ''}`;
    const old = known.get(control.el);
    control.id = old && old.print === print && sameRow(old.row, steady, row) ? old.id : nextId++;
    known.set(control.el, { id: control.id, print, row: steady });
    if (row && row.texts.length) control.context = row.texts.slice(0, 4).map(text => text.slice(0, 80));
    if (twins.length > 1 && !control.href) control.twin = true;
    live.set(control.id, control);
  }
  return live;
}
