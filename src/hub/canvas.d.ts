import '@napi-rs/canvas';

// Importing the server's types checks its source with the DOM's too, and then PDF.js insists on a
// browser's canvas where the server gives it this one.
declare module '@napi-rs/canvas' {
  function createCanvas(width: number, height: number): Canvas & HTMLCanvasElement;
}
