/** The server runs from source, and serves the page as it is built. */
export default async function setup() {
  await (await import('../../scripts/build-page.mjs')).buildPage();
}
