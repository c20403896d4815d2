// Follows the inbox. The server draws each message; this script only arranges them.
"use strict";

const POLL_INTERVAL = 1000;
const REQUEST_TIMEOUT = 20000;
const MAX_KEPT = 300; // messages on the page, unless the reader has scrolled up
const ALL = 0; // in place of a channel's id
const THEME_KEY = "airflow-lab-slack-theme";
const STOPPED =
  "The lab has stopped, or cannot be reached. To start it, run `af = lab.start()` in a notebook, " +
  "or `lab up` in a terminal. This page reconnects by itself. If it does not, open `af.slack.url` again.";
const SIGNED_OUT = "You are no longer signed in.";

const byId = (id) => document.getElementById(id);
const scroller = byId("scroller");
const list = byId("messages");

let channel = ALL;
let generation = null; // changes when the inbox is cleared
let messages = []; // those on the page, oldest first, each with its element
let lastId = 0; // the inbox's newest message at the last poll
let hasSkipped = false; // whether the inbox has newer messages than the page
let isSignedOut = false;
let readCounts = null; // by channel: how many messages it had when the reader last looked
const threads = new Map(); // by `ts`: the element that holds the replies to that message
const channelButtons = new Map();

// Requests

class Problem extends Error {}

async function request(query) {
  let response;
  try {
    response = await fetch(`slack/latest?${new URLSearchParams({ channel, ...query })}`, {
      headers: { Accept: "application/json" }, // on JupyterHub, asking for HTML starts Airflow
      redirect: "manual",
      signal: AbortSignal.timeout(REQUEST_TIMEOUT),
    });
  } catch {
    throw new Problem(STOPPED);
  }
  // JupyterHub redirects to its login, where Airflow answers with a status.
  if (response.type === "opaqueredirect" || [401, 403].includes(response.status)) {
    throw new Problem(SIGNED_OUT);
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body?.messages) return body;
  if (response.status === 500) {
    throw new Problem("Airflow's API server failed. `lab logs api-server` shows the error.");
  }
  throw new Problem(body?.problem ?? STOPPED);
}

// Steps run one at a time, so that a late reply cannot land in another channel.
let queue = Promise.resolve();

function enqueue(step) {
  queue = queue.then(step).then(() => showProblem(""), showFailure);
  return queue;
}

async function poll() {
  const reply = await request({ after: lastId });
  if (reply.generation !== generation) {
    if (generation === null) return replaceMessages(reply);
    readCounts = new Map();
    return openChannel(ALL);
  }
  const isFollowing = isAtBottom();
  if (reply.more && isFollowing) return replaceMessages(reply);
  hasSkipped ||= reply.more;
  keepingPlace(() => {
    showSummary(reply);
    if (!hasSkipped) reply.messages.forEach(append);
  });
  lastId = reply.last_id;
  if (reply.messages.length === 0) return;
  if (isFollowing && messages.length > MAX_KEPT) {
    messages = messages.slice(-MAX_KEPT / 2);
    byId("older").hidden = false;
    arrange();
  }
  if (isFollowing) scrollToBottom();
  byId("newest").hidden = !hasSkipped && isInSight(messages.at(-1).element);
}

async function openChannel(id) {
  const reply = await request({ channel: id });
  channel = id;
  // A channel's id is that of its first message, and so is gone once the inbox is cleared.
  if (id !== ALL && reply.generation !== generation) return openChannel(ALL);
  replaceMessages(reply);
}

async function loadOlder() {
  const reply = await request({ before: messages[0]?.id ?? 0 });
  if (reply.generation !== generation) return;
  keepingPlace(() => {
    messages = [...reply.messages.map(withElement), ...messages];
    byId("older").hidden = !reply.more;
    arrange();
  });
}

// Messages

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function counted(number, one, many) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

function withElement({ html, ...message }) {
  const article = element("article", "");
  article.innerHTML = html; // the only HTML that is parsed here, and the server has escaped it
  return { ...message, element: article };
}

function replaceMessages(reply) {
  generation = reply.generation;
  lastId = reply.last_id;
  hasSkipped = false;
  messages = reply.messages.map(withElement);
  byId("older").hidden = !reply.more;
  byId("newest").hidden = true;
  showSummary(reply);
  arrange();
  scrollToBottom();
}

function append(message) {
  messages.push(withElement(message));
  place(messages.at(-1));
}

function arrange() {
  threads.clear();
  list.replaceChildren();
  messages.forEach(place);
}

// A reply goes under its parent, if that is on the page. Any other message goes last.
function place(message) {
  let thread = threads.get(message.thread);
  if (thread) {
    thread.append(message.element);
    thread.firstChild.textContent = counted(thread.childElementCount - 1, "reply", "replies");
    thread.hidden = false;
  } else {
    if (list.lastChild?.dataset.day !== message.day) list.append(element("div", "day", message.day));
    thread = Object.assign(element("details", "thread"), { open: true, hidden: true });
    thread.append(element("summary", ""));
    thread.dataset.day = message.day;
    list.append(message.element, thread);
  }
  if (message.ts) threads.set(message.ts, thread);
}

// Scrolling

function isAtBottom() {
  return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
}

function scrollToBottom() {
  scroller.scrollTop = scroller.scrollHeight;
}

function isInSight(article) {
  const box = article.getBoundingClientRect();
  const frame = scroller.getBoundingClientRect();
  return box.bottom > frame.top && box.top < frame.bottom;
}

function keepingPlace(change) {
  const anchor = [...list.querySelectorAll("article")].find(isInSight);
  const top = anchor?.getBoundingClientRect().top;
  change();
  const shift = anchor?.isConnected ? anchor.getBoundingClientRect().top - top : 0;
  if (shift) scroller.scrollTop += shift;
}

function showNewest() {
  if (hasSkipped) return enqueue(() => openChannel(channel));
  const article = messages.at(-1).element;
  article.closest("details")?.setAttribute("open", "");
  article.scrollIntoView({ block: "nearest" });
  byId("newest").hidden = true;
}

// Channels and notices

function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

function showSummary({ channels, refused }) {
  const total = channels.reduce((sum, each) => sum + each.count, 0);
  const rows = [{ id: ALL, name: "All channels", count: total }, ...channels];
  const isFirstLook = readCounts === null;
  readCounts ??= new Map();
  for (const { id, count } of channels) {
    if (isFirstLook || channel === ALL || channel === id) readCounts.set(id, count);
  }
  if (rows.map((row) => row.id).join() !== [...channelButtons.keys()].join()) {
    channelButtons.clear();
    rows.forEach(({ id }) => channelButtons.set(id, channelButton(id)));
    byId("channels").replaceChildren(...channelButtons.values());
  }
  for (const { id, name, count } of rows) {
    const button = channelButtons.get(id);
    const unread = id === ALL ? 0 : count - (readCounts.get(id) ?? 0);
    setText(button.firstChild, name);
    setText(button.lastChild, unread > 0 ? `${unread} new` : count.toLocaleString("en"));
    button.classList.toggle("unread", unread > 0);
    button.setAttribute("aria-current", id === channel);
    if (id === channel) {
      setText(byId("title"), name);
      setText(byId("total"), counted(count, "message", "messages"));
    }
  }
  byId("empty").hidden = total > 0;
  showNotice(byId("refused"), refused && `The inbox refused the last post: \`${refused}\``);
}

function channelButton(id) {
  const button = element("button", "");
  button.append(element("span", "name"), element("span", "count"));
  button.onclick = () => enqueue(() => openChannel(id));
  return button;
}

// Backticks mark code. A notice is rewritten only when it changes, or it could not be copied.
function showNotice(notice, text, ...more) {
  if (notice.dataset.text === text) return;
  const wasAtBottom = isAtBottom();
  notice.dataset.text = text;
  notice.hidden = !text;
  const parts = text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));
  notice.replaceChildren(...parts, ...more);
  if (wasAtBottom) scrollToBottom(); // the notice takes its room from the messages
}

function showProblem(text) {
  isSignedOut = text === SIGNED_OUT;
  const signIn = Object.assign(element("a", "", "Sign in again"), { href: location.pathname });
  showNotice(byId("problem"), text, ...(isSignedOut ? [" ", signIn] : []));
}

function showFailure(error) {
  showProblem(error instanceof Problem ? error.message : `This page failed with ${error}. Reload it.`);
  if (!isSignedOut) return;
  channel = ALL;
  readCounts = null;
  replaceMessages({ generation: null, last_id: 0, messages: [], channels: [], refused: "" });
  byId("empty").hidden = true;
  setText(byId("total"), "");
  channelButtons.clear();
  byId("channels").replaceChildren();
}

// The theme follows the system's, until the reader chooses one.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const theme = localStorage.getItem(THEME_KEY) ?? (systemIsDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = `Use the ${theme === "dark" ? "light" : "dark"} theme`;
}

function switchTheme() {
  localStorage.setItem(THEME_KEY, document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  applyTheme();
}

// A hidden tab asks nothing. A signed-out one asks again only when the reader returns to it.
async function follow() {
  if (!document.hidden && !isSignedOut) await enqueue(poll);
  setTimeout(follow, POLL_INTERVAL);
}

systemIsDark.onchange = applyTheme;
byId("theme").onclick = switchTheme;
byId("older").onclick = () => enqueue(loadOlder);
byId("newest").onclick = showNewest;
scroller.onscroll = () => {
  if (!hasSkipped && messages.length && isInSight(messages.at(-1).element)) byId("newest").hidden = true;
};
window.onfocus = document.onvisibilitychange = () => document.hidden || enqueue(poll);
applyTheme();
follow();
