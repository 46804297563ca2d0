export const projectAddress = (name: string) => `/projects/${encodeURIComponent(name)}`;
