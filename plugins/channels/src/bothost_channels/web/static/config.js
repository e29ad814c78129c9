export const config = JSON.parse(document.body.dataset.config);
export const labels = config.labels;

export const filled = (label, values) =>
  label.replace(/\{(\w+)\}/g, (placeholder, name) => values[name] ?? placeholder);
