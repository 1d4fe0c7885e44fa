// Text that is hidden now, and that a person gets by unfolding it or by scrolling to it.
const FOLD_CLASS = /accordion|collaps|faq|answer|disclosure|expand/i;
const OPENER = 'button, summary, [role=button], [aria-expanded], input[type=checkbox], input[type=radio], label[for]';

function isShut({ el, style, display, inLine, parent }) {
  if (display === 'none' || style.contentVisibility === 'hidden' || style.opacity < 0.05) return true;
  if (style.visibility !== 'visible') return parent.style.visibility === 'visible';
  return !inLine && style.overflowY !== 'visible' && el.clientHeight <= 2 && !parent.unfolded;
}

/** The ids of the panels that a tab or a button says that it opens. */
function openedIds() {
  const openers = document.querySelectorAll('[aria-expanded]:not([aria-haspopup]), [role=tab], [data-toggle], [data-bs-toggle]');
  const named = el => ['aria-controls', 'data-target', 'data-bs-target', 'href'].flatMap(name => attr(el, name).replace(/^#/, '').split(' '));
  return new Set([...openers].filter(el => el.getClientRects().length).flatMap(named).filter(Boolean));
}

/** A panel under its question. Beside any button there may be text that nothing opens, so more must speak for it. */
function followsOpener({ el, parent }) {
  const head = el.previousElementSibling;
  if (!head) return el.parentElement === parent.el && !el.nextElementSibling && !!parent.parent && !parent.sight && parent.rect.height <= 2 && followsOpener(parent);
  const opener = head.matches(OPENER) ? head : head.querySelector(OPENER);
  if (!head.getClientRects().length || head.textContent.length > 300 || (opener && opener.hasAttribute('aria-haspopup'))) return false;
  if (opener && attr(opener, 'aria-expanded') === 'false') return true;
  if (!(opener || handlesClicks(head) || handlesClicks(parent.el) || styleOf(head).cursor === 'pointer' || (FOLD_CLASS.test(attr(el, 'class')) && hasDelegate({ parent })))) return false;
  const isTwin = other => other !== el && other.localName === el.localName && other.classList[0] === el.classList[0] && (other.previousElementSibling || {}).localName === head.localName;
  const cousins = [parent.el, parent.el.previousElementSibling, parent.el.nextElementSibling].flatMap(box => (box ? [...box.children] : []));
  return FOLD_CLASS.test(`${attr(el, 'class')} ${attr(parent.el, 'class')}`) || cousins.some(other => isTwin(other) && /\?\s*\W?$/.test(other.previousElementSibling.textContent));
}

function isFolded(box) {
  const { el, parent } = box;
  if (parent.region === 'navigation' || (parent.sight && !parent.unfolded) || el.matches('dialog, [role=menu], [role=listbox], [role=dialog], [role=tooltip], .modal')) return false;
  if (parent.el.localName === 'details' && !parent.el.open && el.localName !== 'summary') return !isShut(box);
  if (!isShut(box)) return false;
  if (attr(el, 'hidden') === 'until-found' || (walking.opened ||= openedIds()).has(el.id) || attr(el, 'role') === 'tabpanel') return true;
  return box.position !== 'absolute' && box.position !== 'fixed' && followsOpener(box);
}

/** Hidden by `visibility` below the window's edge, as scripts do with what they let appear on scroll. */
const awaitsScroll = box => !box.inLine && box.display !== 'none' && box.style.visibility === 'hidden' && box.parent.style.visibility === 'visible' && isBelowFold(box) && box.rect.height > 15;

/** True for a box that is read although it is hidden now. Inside such a one, false for what would stay hidden. */
function unfolds(box) {
  const { el, parent, style } = box;
  if (parent.unfolded && !(walking.reads && isFolded(box))) return !(isShut(box) || style.width === '1px' || (box.position === 'absolute' && parseFloat(style.left) < -500));
  if (!parent.unfolded && awaitsScroll(box)) {
    walking.marks.fadesIn = true;
    if (watchedForScroll.has(el) || el.matches('.wow, [data-aos], [data-sr-id], [class*=reveal]')) return true;
  }
  return (walking.reads && isFolded(box)) || undefined;
}
