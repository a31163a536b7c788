/* exported isServed, ask, Unauthorised */

// A report holds the answers that the server would give.
/** @type {Record<string, unknown> | null} */
const storedAnswers = JSON.parse(`${document.querySelectorAll("#answers")[0].textContent}`);
const isServed = storedAnswers === null;

class Unauthorised extends Error {}

/**
 * @param {string} route below the API's root
 * @param {RequestInit} [request]
 * @returns {Promise<any>}
 */
async function ask(route, request = {}) {
  if (storedAnswers) return storedAnswers[decodeURIComponent(route.split("?")[0])];
  const token = sessionStorage.getItem("token");
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  const response = await fetch(`api/v1${route}`, { ...request, headers }).catch(() => {
    throw new Error("The server does not answer.");
  });
  const answer = await response.json();
  if (response.ok) return answer;
  throw new (response.status === 401 ? Unauthorised : Error)(answer.error);
}
