// Sorts the page into what a person looks at first (a dialog), the main content, and navigation.

const NAVIGATION_ROLES = setOf('navigation banner contentinfo complementary menubar');
const NAVIGATION_NAMES = /(^|[\s_-])(sidebar|navbar|nav|breadcrumbs?|footer|toc)($|[\s_-])/i;
const CONTENTS_NAMES = /(^|[\s_-])(toc|table-of-contents)($|[\s_-])/i;
const CONSENT = /cookie|consent|privacy|gdpr/i;

/** A fixed layer that hides most of the window, or a consent bar. An application's fixed frame is neither. */
function isOverlay({ el, rect, style }) {
  if (style.pointerEvents === 'none' || el.querySelector('main, [role=main]')) return false;
  const length = el.textContent.length;
  if (length < 3000 && CONSENT.test(el.textContent) && el.querySelector('button, [role=button], input')) return true;
  const under = document.elementsFromPoint(innerWidth / 2, innerHeight / 2);
  if (!under.length || !document.body || length > 0.98 * document.body.textContent.length) return false;
  const covers = box => box.width * box.height > 0.7 * innerWidth * innerHeight;
  if (!within(under[0], el)) { // a sheet at the edge, above a backdrop that hides the rest
    const [top] = under, isBackdrop = styleOf(top).position === 'fixed' && !top.firstElementChild && covers(top.getBoundingClientRect());
    return isBackdrop && within(elementAt(rect.left + rect.width / 2, rect.top + rect.height / 2), el);
  }
  return covers(rect) || under.some(other => styleOf(other).position === 'fixed' && covers(other.getBoundingClientRect()));
}

/** A page's own table of contents, which often stands inside the main landmark. */
function isContents(el) {
  if (!CONTENTS_NAMES.test(`${attr(el, 'id')} ${attr(el, 'class')}`)) return false;
  return !!el.querySelector('a[href^="#"]') && !el.querySelector('h1, article, p, a[href]:not([href^="#"])');
}

function regionOf(box, tag) {
  const { el, parent } = box, outer = parent ? parent.region : '';
  if (outer === 'dialog' || box.display === 'inline') return outer;
  const role = attr(el, 'role');
  if (tag === 'dialog' || role === 'dialog' || role === 'alertdialog' || attr(el, 'aria-modal') === 'true') return 'dialog';
  if (box.position === 'fixed' && !box.sight && isOverlay(box)) return 'dialog';
  if (tag === 'main' || role === 'main') return 'main';
  if (tag === 'nav' || NAVIGATION_ROLES.has(role)) return 'navigation';
  if (outer === 'main' && tag === 'div' && isContents(el)) return 'navigation';
  if (outer || el === document.body || !parent) return outer;
  if (tag === 'header' || tag === 'footer' || tag === 'aside') return el.closest('article, section') ? '' : 'navigation';
  const named = NAVIGATION_NAMES.test(`${attr(el, 'id')} ${attr(el, 'class')}`);
  return named && !el.querySelector('main, [role=main], h1, article') ? 'navigation' : '';
}
