export default async function stopTemporal() {
  await globalThis.stopTemporal();
}
