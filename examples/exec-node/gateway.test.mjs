// capdrill exec codex/cli claude-code/cli -- npm test
import assert from "node:assert/strict";
import {describe, test} from "node:test";
import {ask} from "./gateway.mjs";
import {scriptedModel} from "./model.mjs";

const said = (request, role) =>
  request.messages.filter((message) => message.role === role).map((message) => message.text).join("\n");

describe("the gateway", {concurrency: true}, () => {
  for (const agent of ["codex", "claude"]) {
    test(`${agent} runs the model's command, and its reply comes back`, async () => {
      const model = scriptedModel();
      await model.script({run: "ls"}, {say: `${agent} is done`});

      const {reply} = await ask(agent, `What is here? ${model.mark}`);

      assert.equal(reply, `${agent} is done`);
      assert.match(said((await model.requests()).at(-1), "tool"), /package\.json/);
    });

    test(`${agent} has the first turn when it is resumed`, async () => {
      const model = scriptedModel();
      await model.script({say: "The word is walnut."});

      const {session} = await ask(agent, `Think of a word. ${model.mark}`);
      await ask(agent, "Which word?", session);

      const last = (await model.requests()).at(-1);
      assert.match(said(last, "user"), /Which word\?/);
      assert.match(said(last, "assistant"), /walnut/);
    });
  }
});
