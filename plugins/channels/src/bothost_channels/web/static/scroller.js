// Follows the end of the conversation, unless the visitor has scrolled up to read.

import { byId } from "./dom.js";

const NEAR = 40;
const MARGIN = 12;
const scroller = byId("scroller");
let [follows, lastTop, lastHeight] = [true, 0, 0];

const distanceToEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

function follow() {
  if (follows) scroller.scrollTo(0, scroller.scrollHeight);
  [lastTop, lastHeight] = [scroller.scrollTop, scroller.clientHeight];
}

export function scrollToEnd() {
  follows = true;
  follow();
}

// Show as much of the end as leaves the top of this node on the screen.
export function reveal(node) {
  scrollToEnd();
  const below = node.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
  if (below < 0) scroller.scrollTop += below - MARGIN;
  [follows, lastTop] = [distanceToEnd() < 1, scroller.scrollTop];
}

// For a change above the screen. Safari would not keep the place by itself.
export async function keepingPlace(change) {
  const distance = distanceToEnd();
  await change();
  scroller.scrollTop += distanceToEnd() - distance;
}

scroller.onscroll = () => {
  if (scroller.scrollTop === lastTop) return; // the page scrolled, not the visitor
  const wentUp = scroller.scrollTop < lastTop && scroller.clientHeight === lastHeight;
  follows = distanceToEnd() < NEAR || (follows && !wentUp);
  lastTop = scroller.scrollTop;
};
const resizes = new ResizeObserver(follow);
for (const part of [scroller, scroller.firstElementChild]) resizes.observe(part);
