import { json } from 'node:stream/consumers';
import { startFileServer } from './file-server.ts';

export const chat = (content, more = {}) => ({
  body: { choices: [{ finish_reason: 'stop', message: { content, ...more } }] },
});
export const chatError = (status, message, code) => ({
  status,
  body: { error: { message, code } },
});

/** A stand-in for an outside model. It gives these answers in turn, and then the last again. Null is silence. */
export async function startVisionService(firstAnswers) {
  let answers = firstAnswers;
  const requests = [];
  const server = await startFileServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await json(request) });
    const answer = answers[Math.min(requests.length, answers.length) - 1];
    if (!answer) return;
    response.writeHead(answer.status ?? 200, answer.headers).end(JSON.stringify(answer.body));
  });
  /** Forgets the requests so far, and starts on other answers. */
  function answerWith(...next) {
    answers = next;
    requests.length = 0;
  }
  return { ...server, requests, answerWith };
}
