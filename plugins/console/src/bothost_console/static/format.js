const locale = navigator.language;

export const number = new Intl.NumberFormat(locale).format;
export const compact = new Intl.NumberFormat(locale, { notation: "compact", maximumFractionDigits: 1 }).format;
export const percent = (part, whole) =>
  whole ? new Intl.NumberFormat(locale, { style: "percent", maximumFractionDigits: 1 }).format(part / whole) : "–";
export const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${compact(seconds)} s`);
export const day = (iso) => new Date(`${iso}T12:00`).toLocaleDateString(locale, { month: "short", day: "numeric" });

export function moment(unixTime) {
  const date = new Date(unixTime * 1000), isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(locale, { timeStyle: "short", dateStyle: isToday ? undefined : "medium" });
}

export function elapsed(seconds) {
  const minutes = Math.floor(seconds / 60);
  return minutes < 1 ? "just now" : minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h`;
}

// The web chat's ids are long and random, and a signed-in user's hold their subject.
export const visitorName = (id) =>
  id.replace(/^web-([0-9a-f]{6})[0-9a-f]+$/, "Visitor $1").replace(/^signed-in:([^:]+):.*$/s, "$1");
