// Does in Firefox what WebDriver BiDi cannot: containers by name, the tab group, and which tab is in front.
// RELAY is its relay's address. It removes itself when that has gone.

const GROUP = { title: 'kitfox', color: 'orange' };
const WARM_MS = 15000, HOLD_MS = 5000;
const socket = new WebSocket(RELAY);
const used = new Map(); // kitfox's tabs, with when each was last worked in
const recent = []; // tabs that one of those has opened, and that are not yet dealt with
const before = new Map(); // the tab that was in front before each
const started = new Set(); // tabs whose first request has been seen
let settled = [];

let grouping = Promise.resolve();
const addToGroup = tab => (grouping = grouping.then(async () => {
  const [group] = await browser.tabGroups.query({ title: GROUP.title, windowId: tab.windowId });
  const id = await browser.tabs.group({ tabIds: tab.id, ...(group ? { groupId: group.id } : { createProperties: { windowId: tab.windowId } }) });
  if (!group) await browser.tabGroups.update(id, GROUP);
}).catch(() => {})); // tab groups can be switched off

const methods = {
  containers: () => browser.contextualIdentities.query({}).catch(() => []),

  async create({ url, cookieStoreId }) {
    const tab = await browser.tabs.create({ url, cookieStoreId, active: false, index: 1e6 });
    used.set(tab.id, 0);
    await browser.tabs.update(tab.id, { autoDiscardable: false });
    await addToGroup(tab);
    return tab.id;
  },

  /** A popup comes to the front by itself. One in a window of its own is not found. */
  async adopt({ opener, isOwn, isDriven }) {
    const at = recent.findIndex(tab => tab.openerTabId === opener);
    if (at < 0) return null;
    const [tab] = recent.splice(at, 1), former = before.get(tab.id);
    used.set(tab.id, 0);
    if (former !== undefined && (isDriven || former !== opener)) await browser.tabs.update(former, { active: true });
    if (isOwn) await addToGroup(tab);
    return tab.id;
  },

  async front() {
    const [tab] = await browser.tabs.query({ active: true, lastFocusedWindow: true });
    return tab ? { id: tab.id, url: tab.url, cookieStoreId: tab.cookieStoreId } : { url: '' };
  },

  mark: ({ tab, name }) => browser.tabs.executeScript(tab, { code: `document.documentElement.setAttribute('${name}', '')`, runAt: 'document_start' }),

  use({ tab }) {
    used.set(tab, Date.now());
    return browser.tabs.warmup(tab);
  },

  forget: ({ tab }) => void used.delete(tab),

  /** Firefox quits with its last tab. */
  async keepOpen({ tabs }) {
    if ((await browser.tabs.query({})).every(tab => tabs.includes(tab.id))) await browser.tabs.create({ active: false });
  },

  settled: () => void settled.splice(0).forEach(resolve => resolve()),
};

socket.onmessage = async ({ data }) => {
  const { id, method, params } = JSON.parse(data);
  try {
    socket.send(JSON.stringify({ id, result: (await methods[method](params)) ?? null }));
  } catch (error) {
    socket.send(JSON.stringify({ id, error: `${error.message}` }));
  }
};
socket.onclose = () => browser.management.uninstallSelf();

browser.tabs.onCreated.addListener(tab => used.has(tab.openerTabId) && recent.splice(0, recent.length, ...recent.slice(-1).filter(it => Date.now() - it.at < 1000), { ...tab, at: Date.now() }));
browser.tabs.onActivated.addListener(({ tabId, previousTabId }) => recent.some(tab => tab.id === tabId) && before.set(tabId, previousTabId));

// A popup's first request waits until the relay watches that tab.
browser.webRequest.onBeforeRequest.addListener(async ({ tabId, originUrl }) => {
  if (!used.size || started.has(tabId) || !/^(http|blob|about:(blank|srcdoc))/.test(originUrl || '')) return;
  started.add(tabId);
  await new Promise(resolve => {
    settled.push(resolve);
    socket.send(JSON.stringify({ method: 'newTab' }));
    setTimeout(resolve, HOLD_MS);
  });
}, { urls: ['<all_urls>'], types: ['main_frame'] }, ['blocking']);

// A tab in the background gets no frames, and so no scroll events, unless it is kept warm.
setInterval(() => used.forEach((time, tab) => Date.now() - time < WARM_MS && browser.tabs.warmup(tab).catch(() => {})), 700);
