// Gives each control an id that stays only while the element stands for the same thing.

const CLOCK = /\d+:\d\d(:\d\d)?|\d+ ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?)\b|just now/gi;
const serials = new WeakMap();
const known = new WeakMap(); // element -> { id, print, row, values }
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
  const alone = twins.length === 1 && !control.twinElsewhere;
  if (alone && (control.href || control.role === 'textbox' || control.role === 'select')) return null;
  const neighbours = [twins[control.rank - 1], twins[control.rank + 1]].filter(Boolean);
  let best = null;
  for (let box = control.box.parent, depth = 0; box && depth < 8; box = box.parent, depth++) {
    if (box.to < 0 || box.to - box.from > 60 || neighbours.some(twin => within(twin.el, box.el))) break;
    if (!texts.slice(box.from, box.to).some(hasWords)) continue;
    const isRow = isRowBox(box);
    if (isRow || (!alone && !best)) best = box;
    if (isRow) break;
  }
  if (best) return { el: best.el, texts: texts.slice(best.from, best.to) };
  const from = Math.max(control.box.from - 3, control.rank ? twins[control.rank - 1].box.to : 0);
  return alone ? null : { el: control.el, texts: texts.slice(from, control.box.from) };
}

/** For one of several like controls, the words in the fields of its row: in an editable list they name the record. */
function fieldsOf(control, twins, controls) {
  const others = [twins[control.rank - 1], twins[control.rank + 1]].filter(Boolean);
  let row = null;
  for (let box = control.box.parent; box && box.to >= 0 && others.length && box.last - box.first <= 12; box = box.parent) {
    if (others.some(twin => twin.index >= box.first && twin.index < box.last)) break;
    row = box;
  }
  const values = row ? controls.slice(row.first, row.last).map(other => (other.role === 'textbox' && other.value) || '') : [];
  return { el: row && row.el, values: values.filter(value => /\p{L}/u.test(value)) };
}

/** A row may gain text and its clock may tick. The row just acted in may change more, as long as its name stays. */
function sameRow(before, after, row) {
  if (!before || !after) return true;
  const lost = before.filter(text => !after.includes(text));
  if (!lost.length) return true;
  const name = before.find(text => /\p{L}/u.test(text));
  return within(actedOn, row.el) && !!name && after.includes(name) && 2 * lost.length <= before.length;
}

/** Links that read the same and lead apart, as "Edit" does in a list, are told apart by the words of their row. */
function rowOfLink(control, texts) {
  for (let box = control.box.parent, depth = 0; box && box.to >= 0 && depth < 4 && box.to - box.from <= 20; box = box.parent, depth++) {
    if (isRowBox(box)) return box.row || box.last - box.first <= 5 ? [...texts.slice(box.from, control.box.from), ...texts.slice(control.box.to, box.to)] : [];
  }
  return [];
}

/** A list that is drawn anew has new elements for the same rows. One takes over from the only one that read the same. */
function inherit(controls, former) {
  const gone = former.filter(control => !control.el.isConnected), fresh = gone.length ? controls.filter(control => !known.has(control.el)) : [];
  const byWords = some => {
    const found = new Map();
    for (const control of some) {
      const row = rowAround(control.box), words = row && [control.role, control.label, control.href, control.place, control.texts.slice(row.from, row.to)].join('\n');
      if (row && row.to - row.from + hasWords(control.guessed ? '' : control.label) > 0) found.set(words, found.has(words) ? null : control);
    }
    return found;
  };
  const earlier = fresh.length ? byWords(gone) : new Map();
  for (const [words, control] of earlier.size ? byWords(fresh) : []) if (control && earlier.get(words)) known.set(control.el, known.get(earlier.get(words).el));
}

/**
 * `repeated` keeps the labels that several controls share. From the walk before, `replaced` are a block's controls,
 * and `former` those that may have been drawn anew.
 */
function identify(controls, texts, repeated, replaced, former) {
  const groups = new Map(), live = new Map(), targets = new Map();
  for (const control of controls) control.texts = texts;
  inherit(controls, former);
  for (const control of controls) {
    const key = `${control.label}\n${control.href || ''}`;
    if (!groups.has(key)) groups.set(key, []);
    control.twins = groups.get(key);
    control.rank = control.twins.push(control) - 1;
    if (control.rank) repeated.add(key);
    control.twinElsewhere = repeated.has(key);
    if (control.href) targets.set(control.label, (targets.get(control.label) || control.href) === control.href ? control.href : 'several');
  }
  for (const control of controls) {
    control.row = rowOf(control, control.twins, texts);
    control.steady = control.row && control.row.texts.map(text => text.replace(CLOCK, '#'));
  }
  for (const control of controls) {
    const { twins, row, rank } = control, fields = fieldsOf(control, twins, controls);
    // Where rows differ only in a time or a length, that is their name and no clock.
    const earlier = replaced.find(other => other.el === control.el) || {};
    const alike = row && (earlier.alike || [twins[rank - 1], twins[rank + 1]].some(twin => twin && `${twin.steady}` === `${control.steady}`));
    control.alike = alike;
    const steady = alike ? row.texts : control.steady;
    const print = `${control.role}\n${control.guessed ? '' : control.label}\n${control.href || ''}`;
    const old = known.get(control.el);
    const sameFields = old && (!fields.el || old.values.every(value => fields.values.includes(value)) || within(actedOn, fields.el));
    const sameText = old && (sameRow(old.row, steady, row) || (!alike && sameRow(old.row, row.texts, row)) || (alike && !old.alike && sameRow(old.row, control.steady, row)));
    control.id = sameFields && sameText && old.print === print ? old.id : nextId++;
    known.set(control.el, { id: control.id, print, row: steady, alike, values: fields.values });
    if (!control.href && row && row.texts.length) control.context = (row.el === control.el ? row.texts.slice().reverse() : row.texts).filter(hasWords).slice(0, 4).map(text => text.slice(0, 80));
    if (control.href && (targets.get(control.label) === 'several' || earlier.context) && hasWords(control.label)) {
      const words = rowOfLink(control, texts).filter(text => hasWords(text) && targets.get(text) !== 'several');
      if (words.length) control.context = words.slice(0, 4).map(text => text.slice(0, 80));
    }
    if (!control.href && (earlier.twin || [twins[rank - 1], twins[rank + 1]].some(twin => twin && twin.role === control.role))) control.twin = true;
    live.set(control.id, control);
  }
  return live;
}
