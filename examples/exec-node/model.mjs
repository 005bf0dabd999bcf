import {randomUUID} from "node:crypto";

// The scripted model as one test sees it. Put `mark` into the test's first prompt.
export function scriptedModel() {
  const mark = randomUUID();

  async function call(path, options) {
    const response = await fetch(`${process.env.CAPDRILL_MODEL_URL}/_capdrill/${path}?for=${mark}`, options);
    const body = await response.json();
    if (!response.ok) throw new Error(body.error);
    return body;
  }

  return {
    mark,
    script: (...answers) => call("script", {method: "POST", body: JSON.stringify(answers)}),
    requests: async () => (await call("requests")).filter((request) => !request.side),
  };
}
