// Builds lines of text and controls from what the walk meets.

const CELL = '\x03'; // between the cells of a row; a control stands in a line as \x01, its index, \x02
const LABEL_LENGTH = 120;
const VALUE_LENGTH = 200; // as much of a field's value as its caption shows

/** The button of a form that has one field and no words of its own. Text beside such a form is not the field's. */
function loneButton({ el, role }, parts) {
  const button = role === 'textbox' && el.form && parts.find(part => part.submits && part.el.form === el.form && part.label.length > 3);
  if (!button || hasWords(el.form.textContent.replace(button.el.textContent, ''))) return null;
  return [...el.form.querySelectorAll('input, textarea')].filter(other => declaredRole(other, other.localName) === 'textbox').length === 1 && button;
}

/** The line numbers beside an editor are not its name. */
const isGutter = ({ el }, text) => el.isContentEditable && !/\p{L}/u.test(text);

class Lines {
  constructor() {
    this.done = [];
    this.texts = []; // every piece of visible text outside buttons, for telling rows apart
    this.joined = 0; // above zero, blocks continue the line
    this.open = null; // the control whose label is being read
    this.waiting = null; // a row or card whose ref goes before its first words, when they come
    this.before = { text: '', box: null }; // the end of the line's text so far
    this.marker = ''; // a list item's number, which goes before its first text
    this.unseen = ''; // text for screen readers, which names a cell that has nothing else
    this.line = { parts: [] };
    this.node = null; // of the element whose text comes now, where a tree is wanted
    this.lastText = null; // the node of the line's last words
  }

  push(part, box) {
    const { parts } = this.line;
    if (part === '' || (!parts.length && part === ' ')) return;
    if (this.marker && part !== ' ') {
      parts.push(this.marker);
      this.marker = '';
    }
    if (!this.line.box && part !== ' ') this.line.box = box;
    if (typeof part === 'string' && typeof parts[parts.length - 1] === 'string') parts[parts.length - 1] += part;
    else parts.push(part);
  }

  text(text, box) {
    if (this.node) this.node[4].push(text);
    this.lastText = null;
    if (this.waiting && !this.open && hasWords(text)) this.control(this.waiting, true);
    this.before.text = text.length > 11 ? text : this.before.text.slice(-12) + text;
    if (text !== ' ') this.before.box = box;
    if (this.open && this.open.label.length + text.length > LABEL_LENGTH) {
      if (!hasWords(this.open.label)) {
        const cut = text.lastIndexOf(' ', LABEL_LENGTH) + 1 || LABEL_LENGTH;
        this.open.label += text.slice(0, cut);
        text = text.slice(cut);
      }
      this.close();
    }
    if (this.open) this.open.label += text;
    else this.push(text, box);
    if (text.trim() && (!this.open || this.open.href || this.open.role === 'clickable')) this.texts.push(tidy(text));
  }

  /** A mark that follows the text before it with no space. */
  attach(mark, box) {
    const { parts } = this.line;
    if (this.node) this.node[4].push(mark);
    this.lastText = null;
    if (this.open) this.open.label = this.open.label.trimEnd() + mark;
    else if (typeof parts[parts.length - 1] === 'string') parts[parts.length - 1] = parts[parts.length - 1].trimEnd() + mark;
    else this.push(mark, box);
  }

  control(control, readLabel) {
    if (this.waiting === control) this.waiting = null;
    this.close();
    this.push(control, control.box);
    if (readLabel) this.open = control;
  }

  close() {
    if (this.open && /\s$/.test(this.open.label)) this.push(' ');
    this.open = null;
  }

  /** The edge of a block. */
  gap() {
    this.lastText = null;
    if (this.open && this.open.label.length < 40) this.open.label += ' ';
    else if (this.joined) this.text(' ');
    else this.end();
  }

  end() {
    this.close();
    if (this.line.parts.length) this.done.push(this.line);
    this.line = { parts: [] };
    this.before.text = '';
    this.lastText = null;
  }

  /** Give a field with no label the short text beside it: after a tick box, else before it or on the line above. */
  nameFromNeighbour(control, line, index, above) {
    const take = (parts, at, pattern) => {
      const found = typeof parts[at] === 'string' && pattern.exec(parts[at]);
      if (!found || !hasWords(found[1]) || isGutter(control, found[1])) return false;
      control.label = tidy(found[1]).replace(/\s*[:：]$/, '');
      if (!parts[at].includes(CELL)) parts[at] = ' ';
      return true;
    };
    const ticks = TOGGLES.has(control.role), before = /(?:^|\x03)([^\x03]{1,60})\x03?\s*$/;
    if (control.role === 'switch' || (ticks && line.parts.length === index + 1)) return void this.nameFromBox(control, line);
    if (ticks && take(line.parts, index + 1, /^\s*\x03?([^\x03]{1,80})(\x03|$)/)) return;
    if (control.el.type === 'search' ? control.hint : /^(search|filter)\b/i.test(control.hint)) return void (control.label = control.hint);
    const button = loneButton(control, line.parts);
    if (button && /search|find|look|show|go to/i.test(button.label)) return void (control.label = control.hint || button.label.replace(/\s*[:：]$/, ''));
    if (!line.heading && take(line.parts, index - 1, before)) return;
    if (index === 0 && !control.hint && above && !above.heading && above.parts.length === 1 && !/\S+ \S+ \S+[.!]\s*$/.test(above.parts[0])) take(above.parts, 0, before);
  }

  /** A setting's switch is named by the first text of its box. The description after that stays in the view. */
  nameFromBox(control, line) {
    const [name] = textsBeside(control, walking);
    if (!name || isGutter(control, name)) return;
    control.label = name.slice(0, 80).replace(/\s*[:：]$/, '');
    const at = line.parts.findIndex(part => typeof part === 'string' && tidy(part) === name);
    if (at >= 0) line.parts[at] = ' ';
  }

  nameFromRow(control) {
    const row = rowAround(control.box), texts = row ? this.texts.slice(row.from, row.to).filter(hasWords) : [];
    control.label = (texts.find(text => /\p{L}/u.test(text)) || texts[0] || '').slice(0, 80);
  }

  /** Buttons that read the same are told apart by their tooltips, where each has its own. */
  nameFromTooltips(controls) {
    const groups = new Map();
    for (const control of controls) {
      if (control.href || control.field || !control.el.hasAttribute('title')) continue;
      if (!groups.has(control.label)) groups.set(control.label, []);
      groups.get(control.label).push(control);
    }
    for (const [label, group] of groups) {
      const tips = group.map(control => tooltip(control.el).slice(0, 60));
      if (group.length < 2 || new Set(tips).size < group.length) continue;
      group.forEach((control, at) => {
        if (tips[at]) control.label = tips[at].includes(label) ? tips[at] : `${label}: ${tips[at]}`;
      });
    }
  }

  /**
   * Typing replaces a field's text, so an edit needs all of it, line breaks included. It is given as a JSON string
   * after the page's own lines, where it cannot push the form's buttons out of the view.
   */
  spellOut({ type, label, value, box }) {
    if (type !== 'multiline' || !value || (value.length <= VALUE_LENGTH && !value.trim().includes('\n'))) return;
    this.done.push({ parts: [`Whole text of ${label}: ${stringify(value)}`], box, region: 'value', pre: true });
  }

  finish() {
    this.end();
    const controls = [];
    this.done.forEach((line, number) => line.parts.forEach((part, index) => {
      if (typeof part === 'string') return;
      controls.push(part);
      if (part.label) return;
      const hasOwnCell = line.table && !line.header && /^(\s*|.*\x03\s*)$/.test(line.parts[index - 1] || '') && /^\s*(\x03|$)/.test(line.parts[index + 1] || '');
      if (part.role === 'checkbox' && hasOwnCell) this.nameFromRow(part);
      if (!part.label && (part.field || TOGGLES.has(part.role))) this.nameFromNeighbour(part, line, index, this.done[number - 1]);
      if (!part.label && part.field && !part.hint) this.nameFromBox(part, line);
      if (!part.label && part.role === 'checkbox' && !line.header) this.nameFromRow(part);
      part.guessed = true;
      part.label = part.label || part.hint || markupHint(part);
    }));
    this.nameFromTooltips(controls);
    for (const control of controls) this.spellOut(control);
  }
}

/** A line as [text, region, heading level, table, is header, frame], and if it has any, [continues, mark, pictures]. */
function wireLine(line) {
  let text = '';
  for (const part of line.parts) text += typeof part === 'string' ? part : `\x01${part.index}\x02`;
  text = line.pre ? text.trimEnd() : text.replace(/ {2,}/g, ' ').replace(/ ?\x03 ?/g, CELL).trim();
  const wired = [text, line.region || (line.box ? line.box.region : ''), line.heading || 0, line.table || 0, line.header ? 1 : 0, line.frame || 0];
  return line.continues || line.mark || line.pictures ? [...wired, line.continues ? 1 : 0, line.mark || '', line.pictures || []] : wired;
}
