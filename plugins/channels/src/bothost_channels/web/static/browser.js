// The browser's two storage areas. With third-party cookies blocked, as in a private window, a frame
// is denied both. The widget then lends it those of the site's page.

function area(name) {
  try {
    const own = window[name];
    return { read: own.getItem.bind(own), write: (key, value) => writeUnlessFull(own, key, value) };
  } catch {
    return borrowedArea(name);
  }
}

function writeUnlessFull(storage, key, value) {
  try {
    storage.setItem(key, value);
  } catch {
    // The chat works, but a reload forgets.
  }
}

let lender = { contents: {}, save() {} }; // with no widget, all lasts as long as the page

function borrowedArea(name) {
  const contents = () => (lender.contents[name] ??= {});
  function write(key, value) {
    contents()[key] = String(value);
    lender.save({ area: name, key, value: String(value) });
  }
  return { read: (key) => contents()[key] ?? null, write };
}

export function borrowStorage(contents, save) {
  lender = { contents, save };
}

export const browserStorage = area("localStorage");
export const tabStorage = area("sessionStorage");
