export const config = JSON.parse(document.body.dataset.config);
export const labels = config.labels;
