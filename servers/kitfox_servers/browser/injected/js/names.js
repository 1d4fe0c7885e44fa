// Names a control as a person would, and says where on the page it stands.
const TOGGLES = setOf('checkbox radio switch');

/** The text of an element as a screen reader would say it, without that of the fields inside it. */
function spoken(el) {
  let text = '';
  const visit = node => {
    if (node.nodeType === 3) text += node.data;
    if (node.nodeType !== 1 || text.length > 400 || NATIVE_FIELDS.has(node.localName) || SKIPPED.has(node.localName)) return;
    const style = styleOf(node), { display, visibility } = style;
    if (display === 'none' || visibility !== 'visible' || isLigature(node.textContent, { el: node, style })) return;
    const gap = display === 'inline' ? '' : ' ';
    text += gap + (node.localName === 'img' ? attr(node, 'alt') : '');
    eachChild(node, visit);
    text += gap;
  };
  eachChild(el, visit);
  return tidy(text.replace(ICON_GLYPHS, ''));
}

function ariaName(el) {
  const root = el.getRootNode();
  const named = attr(el, 'aria-labelledby').split(' ').map(id => id && root.getElementById && root.getElementById(id));
  return tidy(named.filter(other => other && other !== el).map(spoken).join(' ')) || tidy(attr(el, 'aria-label'));
}

// `el.labels` searches the whole document on each call, so a walk indexes the labels once.
let labelIndex = new Map();

function labelsOf(el) {
  const root = el.getRootNode();
  if (!labelIndex.has(root)) {
    const index = new Map();
    for (const label of root.querySelectorAll('label')) index.set(label.control, [...(index.get(label.control) || []), label]);
    labelIndex.set(root, index);
  }
  return labelIndex.get(root).get(el) || [];
}

function fieldName(el) {
  return (tidy(labelsOf(el).map(spoken).join(' ')) || ariaName(el)).replace(/\s*[:：]$/, '');
}

/** A tooltip without the shortcut at its end: "Edit [e]" costs tokens and looks like a ref. */
function tooltip(el) {
  const title = tidy(attr(el, 'title') || attr(el, 'data-tooltip') || attr(el, 'data-bs-original-title')), key = attr(el, 'accesskey').toLowerCase();
  const shortcut = key && / ?\[(?:\w+[-+])*(.)\]$/.exec(title);
  return shortcut && shortcut[1].toLowerCase() === key ? title.slice(0, shortcut.index) : title;
}

/** A name for a control that shows no words: its tooltip, or that of its picture. */
function iconName(el) {
  const inner = el.querySelector('[aria-label], [title], img[alt]:not([alt=""]), title');
  const innerName = inner && (attr(inner, 'aria-label') || attr(inner, 'alt') || attr(inner, 'title') || inner.textContent);
  return ariaName(el) || tidy(tooltip(el) || attr(el, 'alt') || innerName || '');
}

const STYLING_WORD = /^(btn|button|icon|svg|primary|secondary|default|active|small|large|wrapper|container|inner|outer|item|cell|value|ui|js|el|ctl)$/i;

/** The last resort: what the icon set, the link or the form calls a control. Lists of class names say nothing. */
function markupHint({ el, ligature }) {
  const image = el.localName === 'img' ? el : el.querySelector('img');
  const file = (attr(el, 'href') || (image ? attr(image, 'src') : '')).replace(/^(data|javascript):.*|(\.(gif|png|jpe?g|svg|webp))?([?#].*)?$/, '');
  const loneClass = /^[a-z]{3,}$/.test(el.classList[0] || '') ? el.classList[0] : '';
  const hints = [ligature, iconWord(el), attr(el, 'name'), attr(el, 'data-action'), attr(el, 'id'), file.split('/').filter(Boolean).pop(), loneClass];
  const words = hint => tidy((hint || '').replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[-_:]+/g, ' ')).split(' ').filter(word => !STYLING_WORD.test(word) && !/\p{L}\d|\d\p{L}/u.test(word)).join(' ');
  return (hints.map(words).find(hasWords) || (el.matches(`td, ${CELL_SELECTOR}`) ? '(empty)' : el.isContentEditable ? 'Editor' : '(unnamed)')).slice(0, 30);
}

/** The texts of the smallest box around a control that has some, such as a setting's name and description. */
function textsBeside(control, { controls, lines }) {
  const own = control.box;
  for (let box = own.parent, depth = 0; box && box.to >= 0 && depth < 5; box = box.parent, depth++) {
    if (box.to - box.from > 8 + own.to - own.from || box.last - box.first > 6) break;
    if (controls.slice(box.first, box.last).some(other => other !== control && other.role === control.role && other.field === control.field && !other.label === !control.label)) break;
    const texts = [...lines.texts.slice(box.from, own.from), ...lines.texts.slice(own.to, box.to)].filter(hasWords);
    if (texts.length) return texts;
  }
  return [];
}

/** The name of a group of controls or of a dialog, if the box is one. */
function groupName(el, tag, role) {
  if (tag === 'fieldset') return ariaName(el) || (el.querySelector(':scope > legend') ? spoken(el.querySelector(':scope > legend')) : '');
  return tag === 'form' || /^((radio)?group|toolbar|tabpanel|menu|listbox|region)$/.test(role) ? ariaName(el) : '';
}

/** Give each control its `place`: the heading above it, its group and its dialog. Equal places are one object. */
function placeControls(lines, heading) {
  const dialogs = new Map();
  let place = ['', '', ''];
  for (const line of lines) {
    const words = () => tidy(line.parts.map(part => (typeof part === 'string' ? part : part.role === 'link' && hasWords(part.label) ? part.label : '')).join(' ')).slice(0, 80);
    const dialog = line.box && line.box.dialog;
    if (dialog && !dialogs.get(dialog)) dialogs.set(dialog, ariaName(dialog) || (hasWords(words()) ? words() : ''));
    if (line.heading && !dialog) heading = words();
    line.under = heading;
    for (const part of line.parts) {
      if (typeof part === 'string') continue;
      const { box } = part, named = box.dialog ? dialogs.get(box.dialog) || 'dialog' : '', above = box.dialog || (box.region === 'navigation' && !(line.heading)) ? '' : heading;
      if (place[0] !== above || place[1] !== box.group || place[2] !== named) place = [above, box.group, named];
      part.place = place;
    }
  }
}
